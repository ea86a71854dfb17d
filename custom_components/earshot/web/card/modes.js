// Pause, visitors, away and the trial: what each turns off, when it ends, and choosing how long.

import { button, choice, h, icon } from "./dom.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

function describe({ t }) {
  return {
    pause: {
      name: t("Pause"),
      symbol: "pause",
      off: t("Earshot hears nothing. A cord or button still calls for help."),
      lengths: [15 * MINUTE, HOUR, 3 * HOUR, 8 * HOUR, DAY],
      usual: HOUR,
    },
    visitors: {
      name: t("Visitors"),
      symbol: "account-multiple",
      off: t("Visits are not counted, and an unused room raises no alert. Other alerts go on."),
      lengths: [3 * HOUR, 12 * HOUR, DAY, 3 * DAY, 7 * DAY, 14 * DAY, 30 * DAY],
      usual: 12 * HOUR,
    },
    away: {
      name: t("Away"),
      symbol: "bag-suitcase",
      off: t("An unused room raises no alert. Other alerts go on. The next visit ends this."),
      lengths: [DAY, 2 * DAY, 3 * DAY, 7 * DAY, 14 * DAY, 30 * DAY, 90 * DAY],
      usual: 14 * DAY,
    },
    trial: {
      name: t("Trial"),
      symbol: "flask-outline",
      off: t("A fall, stillness, an unused room or running water gives only a quiet notice, so do not rely on Earshot for those. Calls for help, cords and fire alarms ring as ever."),
      lengths: [3 * DAY, 7 * DAY, 14 * DAY],
      usual: 14 * DAY,
    },
  };
}

function active(room, words) {
  const ends = { ...room.modes, trial: room.trial && !room.trial.over && room.trial.ends };
  return Object.entries(describe(words))
    .filter(([key]) => ends[key])
    .map(([key, mode]) => ({ key, ...mode, line: words.t("{what}, until {time}.", { what: mode.name, time: words.dayAndTime(ends[key]) }) }));
}

// For the list of rooms. A pause is the room's headline already.
export const modeLines = (room, words) => active(room, words).flatMap(({ key, line }) => (key === "pause" ? [] : line));

export function modeBoxes(room, { words, mayControl, act }) {
  return active(room, words).map(({ key, symbol, line, off }) =>
    h(
      "section.mode",
      { "data-key": `mode ${key}` },
      h("p.verdict", {}, icon(symbol), h("strong", {}, line)),
      room.mode_owners[key] && h("p.owner", {}, words.t("Set by {who}.", { who: room.mode_owners[key] })),
      h("p", {}, off),
      mayControl && button(`end ${key}`, words.t("End it now"), () => act(key, { duration: 0 })),
    ),
  );
}

export class ModeForm {
  #seconds;
  #everywhere;

  // Without a room, it is for the whole home.
  constructor(card, room, key) {
    Object.assign(this, { card, key });
    this.#seconds = describe(card.words)[key].usual;
    this.#everywhere = !room || key === "away";
  }

  draw(room, now) {
    const { card, key } = this;
    const { t, length, dayAndTime } = card.words;
    const { name, off, lengths } = describe(card.words)[key];
    const change = (apply) => ({ target }) => {
      apply(target.value);
      card.draw();
    };
    const start = async () => {
      const device_id = (this.#everywhere ? card.rooms : [room]).map((each) => each.device_id);
      if (await card.act(key, { device_id, duration: this.#seconds })) card.open(null);
    };
    const howLong = { "data-key": "length", onchange: change((value) => (this.#seconds = Number(value))) };
    const where = { "data-key": "where", onchange: change((value) => (this.#everywhere = value === "all")) };
    const places = [["all", t("All rooms")], ...(room ? [["one", room.name]] : [])];
    return h(
      "section.choose",
      {},
      h("h3", {}, name),
      h("p", {}, off),
      h(
        ".row",
        {},
        h("label", {}, t("How long"), choice(howLong, lengths.map((each) => [each, length(each)]), this.#seconds)),
        card.rooms.length > 1 && h("label", {}, t("Where"), choice(where, places, this.#everywhere ? "all" : "one")),
      ),
      h("p", {}, t("It ends by itself: {time}.", { time: dayAndTime(now + this.#seconds) })),
      h(".row", {}, button("start", t("Start"), start, ".primary"), button("close", t("Close"), () => card.open(null))),
    );
  }
}
