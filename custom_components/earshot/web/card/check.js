// The sound check: a meter, three sounds to try, and then the walk test and the drill.

import { button, h, icon } from "./dom.js";
import { cannotTest } from "./status.js";
import { WalkTest } from "./walk.js";

const PATIENCE_MS = 20000;
const STEPS = [
  { sounds: ["tap", "shower"], lesson: "tap" },
  { sounds: ["toilet_flush"], lesson: "flush" },
  { sounds: ["help", "distress"], lesson: "call", rehearsal: true },
];
const FLOOR_DB = -70;
// Earshot's word that a call is safe comes just after it is asked for, and is trusted a little less long.
const MARGIN_S = 5;

export class SoundCheck {
  #step = 0;
  #outcome = null;
  #heard = { level: FLOOR_DB, sounds: [] };
  #results = [];
  #hindered = false;
  #stop;

  constructor(card, room) {
    Object.assign(this, { card, roomId: room.id });
    this.#begin(0);
  }

  close() {
    this.#stop?.();
    this.#stop = null;
  }

  // People call before they press Start, and again after a miss, so the whole step is a rehearsal.
  #begin(step, ready = false) {
    this.close();
    const { sounds = [], rehearsal = false } = STEPS[step] ?? {};
    this.#step = step;
    this.#outcome = rehearsal && !ready ? "waiting" : null;
    const onHeard = (heard) => {
      this.#heard = heard;
      const listening = [null, "waiting", "missed"].includes(this.#outcome);
      if (listening && heard.sounds.some((each) => sounds.includes(each))) this.#outcome = "heard";
      this.card.draw();
    };
    const asked = { type: "earshot/listen", room: this.roomId, rehearsal };
    const listening = this.card.hass.connection.subscribeMessage(onHeard, asked, { resubscribe: false });
    listening.catch((error) => this.card.complain(error));
    const timer = setTimeout(() => {
      this.#outcome ??= "missed";
      this.card.draw();
    }, PATIENCE_MS);
    this.#stop = () => {
      clearTimeout(timer);
      listening.then((stop) => stop()).catch(() => {});
    };
  }

  #go(step, ready) {
    this.#begin(step, ready);
    this.card.draw();
  }

  #next() {
    this.#results[this.#step] = this.#outcome;
    this.#go(this.#step + 1);
  }

  async #teach(lesson) {
    const step = this.#step;
    this.#outcome = "teaching";
    this.card.draw();
    const taught = await this.card.act("teach", { sound: lesson });
    if (!this.#stop || step !== this.#step) return;
    this.#outcome = taught ? "taught" : "missed";
    this.card.draw();
  }

  draw(room, now) {
    const { t, sound } = this.card.words;
    const hindrance = cannotTest(room, this.card.words);
    // Time in which Earshot could not hear is no miss.
    if (this.#hindered && !hindrance) this.#begin(this.#step);
    this.#hindered = Boolean(hindrance);
    const { level, sounds } = this.#heard;
    const parts = hindrance
      ? [hindrance, this.#closeButton()]
      : [
          h("meter", { min: FLOOR_DB, max: 0, value: Math.max(level, FLOOR_DB), "aria-label": t("Level") }),
          h("p.now", {}, t("Hearing now: {what}", { what: sounds.map(sound).join(", ") || sound("quiet") })),
          this.#step < STEPS.length ? this.#ask(room, now) : this.#drill(),
        ];
    return h("section.check", {}, h("h3", {}, t("Sound check")), parts);
  }

  #closeButton() {
    return button("close", this.card.words.t("Close"), () => this.card.open(null));
  }

  #ask(room, now) {
    const { t } = this.card.words;
    const { lesson, rehearsal } = STEPS[this.#step];
    const outcome = this.#outcome;
    const spared = room.rehearsal?.sounds.includes("help") && room.rehearsal.until - MARGIN_S > now;
    const asks = [
      t("Run the tap."),
      t("Turn the tap off, and flush."),
      outcome || !spared ? t("Press Start, and call out “Help!” from where the person might be.") : t("Call out “Help!” now. This raises no alert."),
    ];
    const verdicts = {
      heard: ["check-circle-outline", t("Earshot heard it.")],
      taught: ["school-outline", t("Earshot has learned it.")],
      teaching: [
        "ear-hearing",
        lesson === "call"
          ? t("Let the person call out in their own words, three times, within eight seconds, with a pause after each. This raises no alert.")
          : t("Make the sound now, and do not talk. Learning takes eight seconds."),
      ],
      missed: ["help-circle-outline", t("Earshot did not recognise it. If the meter hardly moves, bring the microphone closer.")],
    };
    const [symbol, verdict] = verdicts[outcome] ?? [];
    const done = outcome === "heard" || outcome === "taught";
    const mayTeach = this.card.hass.user.is_admin && outcome && outcome !== "teaching";
    const again = () => this.#go(this.#step, true);
    const mayStart = rehearsal && outcome !== "teaching" && (outcome || !spared);
    return [
      h("p.ask", {}, `${this.#step + 1}/${STEPS.length + 1}. ${asks[this.#step]}`),
      h("p.verdict", { role: "status" }, verdict && [icon(symbol), verdict]),
      mayStart && outcome && outcome !== "waiting" && !spared && h("p", {}, t("Press Start first, or it raises a real alert.")),
      h(
        ".row",
        {},
        mayStart && button("start", t("Start"), again, done ? "" : ".primary"),
        mayTeach && !rehearsal && outcome === "missed" && button("teach", t("Teach it this sound"), () => this.#teach(lesson), ".primary"),
        mayTeach && rehearsal && button("teach", t("Teach it their own call"), () => this.#teach(lesson)),
        !rehearsal && outcome === "missed" && button("again", t("Try again"), again),
        button("next", done ? t("Next") : t("Skip"), () => this.#next(), done ? ".primary" : ""),
        this.#closeButton(),
      ),
    ];
  }

  #drill() {
    const { t } = this.card.words;
    const passed = this.#results.filter((each) => each === "heard" || each === "taught").length;
    const drill = async () => (await this.card.act("drill")) && this.card.open(null);
    return [
      h("p.verdict", {}, t("Sounds recognised: {n} of {all}.", { n: passed, all: STEPS.length })),
      h("p.ask", {}, `${STEPS.length + 1}/${STEPS.length + 1}. ${t("Silence the first contact's phone, and run a drill. It should ring all the same.")}`),
      h("p", {}, t("The walk test then checks each sensor, in about five minutes.")),
      h(
        ".row",
        {},
        button("drill", t("Run a drill"), drill, ".primary"),
        button("walk", t("Walk test"), () => this.card.open(WalkTest)),
        this.#closeButton(),
      ),
    ];
  }
}
