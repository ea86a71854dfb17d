// The walk test: go in, sit still, drop something and walk out, and read what each sensor made of it.

import { button, h, icon } from "./dom.js";
import { cannotTest } from "./status.js";

// What is sent on leaving each screen.
const STEPS = ["enter", "still", "thud", "leave", "finish"];
const SECONDS = { 2: 180, 4: 60 };

export class WalkTest {
  #step = 0;
  #since = 0;
  #results = null;
  #busy = false;
  #timer = setInterval(() => this.card.draw(), 1000);

  constructor(card, room) {
    Object.assign(this, { card, roomId: room.id });
  }

  close() {
    clearInterval(this.#timer);
    if (this.#step && !this.#results) this.#send().catch(() => {});
  }

  #send(step) {
    return this.card.hass.callWS({ type: "earshot/walk", room: this.roomId, step });
  }

  async #next() {
    if (this.#busy) return;
    this.#busy = true;
    await this.card.attempt(async () => {
      const results = await this.#send(STEPS[this.#step]);
      [this.#step, this.#since] = [this.#step + 1, Date.now()];
      if (this.#step === STEPS.length) this.#results = results;
    });
    this.#busy = false;
  }

  draw(room, now) {
    const { card } = this;
    const { t, say } = card.words;
    const close = button("close", t("Close"), () => card.open(null));
    const result = ([good, text]) =>
      h(good ? "li.verdict.calm" : "li.verdict.warn", {}, icon(good ? "check-circle-outline" : "alert-outline"), say(text));
    const hindrance = cannotTest(room, card.words);
    let parts;
    if (this.#results) {
      const caveat = h("p.quiet", {}, t("The times assume that each sensor would have stayed as it was."));
      parts = [h("ul.results", { role: "status" }, this.#results.map(result)), caveat, close];
    } else if (hindrance) parts = [hindrance, close];
    else parts = this.#instructions(room, now, close);
    return h("section.walk", {}, h("h3", {}, t("Walk test")), parts);
  }

  #instructions(room, now, close) {
    const { card } = this;
    const { t } = card.words;
    const step = this.#step;
    const asks = [
      t("Stand outside with the light off, and wait a minute for the sensors to settle. Bring a bag of towels and books. Nobody must stage a fall."),
      t("Go in as the person would: the light on, the door shut. Sit down, and press Next."),
      t("Sit still, without a sound, until the time is up."),
      t("Drop the bag on the floor from waist height. Keep still for a moment, and press Next."),
      t("Walk out as the person would, and switch off the light. Wait outside until the time is up."),
    ];
    const left = Math.max(Math.ceil((SECONDS[step] ?? 0) - (Date.now() - this.#since) / 1000), 0);
    const spared = room.rehearsal?.sounds.includes("fall") && room.rehearsal.until > now;
    const thud = STEPS[step - 1] === "thud";
    return [
      h("p.ask", {}, `${step + 1}/${STEPS.length}. ${asks[step]}`),
      step in SECONDS && h("p.countdown", { role: "timer" }, `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`),
      thud && h("p", { role: "status" }, spared ? t("This raises no alert.") : t("Press Start first, or it raises a real alert.")),
      h(
        ".row",
        {},
        thud && !spared && button("again", t("Start"), () => card.attempt(() => this.#send("thud")), ".primary"),
        button(`next ${step}`, step ? t("Next") : t("Start"), () => this.#next(), left ? "" : ".primary"),
        close,
      ),
    ];
  }
}
