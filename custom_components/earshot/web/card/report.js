// Choosing a period for the report. Its links are signed, since a new tab carries no login.

import { button, h, problem, typed } from "./dom.js";

const VALID_S = 300;
const MOST_DAYS = 400;
const REPLAY_DAYS = 21;
const DAY_MS = 86400000;

export class ReportForm {
  #timer = setInterval(() => this.#sign(), (VALID_S * 1000) / 2);
  #dates;
  #today;
  #links = {};

  constructor(card, room) {
    Object.assign(this, { card, roomId: room.id });
    this.#today = card.past?.today ?? new Date().toISOString().slice(0, 10);
    this.#dates = { from: card.past?.days[0]?.date ?? this.#today, to: this.#today };
    this.#sign();
  }

  close() {
    clearInterval(this.#timer);
  }

  #period() {
    return [this.#dates.from, this.#dates.to].sort();
  }

  #fault() {
    const { t } = this.card.words;
    const [from, to] = this.#period().map(Date.parse);
    if (Number.isNaN(to - from)) return t("Give both dates, the earlier first.");
    return to - from >= MOST_DAYS * DAY_MS && t("Choose {n} days at most.", { n: MOST_DAYS });
  }

  async #sign() {
    const { hass, words } = this.card;
    const links = (this.#links = {});
    if (this.#fault()) return;
    const [from, to] = this.#period();
    const query = new URLSearchParams({ from, to, language: hass.language, clock: words.twelveHours ? 12 : 24 });
    const paths = {
      html: `report/${this.roomId}?${query}`,
      csv: `report/${this.roomId}?${query}&format=csv`,
      ...(hass.user.is_admin && { replay: `replay/${this.roomId}?${query}` }),
    };
    await this.card.attempt(async () => {
      for (const [name, path] of Object.entries(paths)) {
        const signed = await hass.callWS({ type: "auth/sign_path", path: `/api/earshot/${path}`, expires: VALID_S });
        links[name] = hass.hassUrl(signed.path);
      }
    });
  }

  draw() {
    const { card } = this;
    const { t } = card.words;
    const onchange = () => {
      this.#sign();
      card.draw();
    };
    const field = (name, label) => h("label", {}, label, typed(name, this.#dates, "", { type: "date", max: this.#today, onchange }));
    // The server sends files as attachments, and a refusal as a page to read.
    const link = (name, label, style = "") => h(`a.button${style}`, { "data-key": name, href: this.#links[name], target: "_blank" }, label);
    const fault = this.#fault();
    return h(
      "section.report",
      {},
      h("h3", {}, t("Report")),
      h(".row", {}, field("from", t("From")), field("to", t("To"))),
      fault ? problem(fault) : h(".row", {}, link("html", t("Open to print"), ".primary"), link("csv", t("Download as CSV"))),
      !fault &&
        card.hass.user.is_admin && [
          link("replay", t("Download a replay file")),
          h("p.quiet", {}, t("It holds up to {n} days of sounds' names, readings, decisions and marks, with no audio, names or addresses. Ask the person before you pass it on.", { n: REPLAY_DAYS })),
        ],
      button("close", t("Close"), () => card.open(null)),
    );
  }
}
