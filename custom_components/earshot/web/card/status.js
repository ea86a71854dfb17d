// What is true of a room right now: its one line, its incidents and its visit.

import { button, h, icon } from "./dom.js";
import { noteField } from "./incidents.js";

const MINOR_ALERT_KINDS = ["cannot_hear", "drill"];

// The higher the urgency, the nearer the top of a list of rooms.
export function status(room, { t, kind, dayAndTime, ago }, now) {
  const line = (urgency, tone, symbol, text) => ({ urgency, tone, symbol, text });
  if (room.disabled) return line(2, "idle", "ear-hearing-off", t("Not listening: this room's device is disabled."));
  const alerts = room.incidents.filter((each) => each.stage === "alert");
  const worst = alerts.find((each) => !each.acknowledged_by) ?? alerts[0];
  const pending = room.incidents.find((panel) => panel.pending);
  if (pending && (!worst || worst.acknowledged_by || MINOR_ALERT_KINDS.includes(worst.kind))) {
    return line(8.5, "alert", "alert", t("Needs attention: {what}", { what: kind(pending.kind) }));
  }
  if (worst?.acknowledged_by) {
    return line(7, "alert", "run-fast", t("{what}. {who} is going.", { what: kind(worst.kind), who: worst.acknowledged_by }));
  }
  if (worst) {
    const urgency = MINOR_ALERT_KINDS.includes(worst.kind) ? 8 : 9;
    return line(urgency, "alert", "alert", t("Needs attention: {what}", { what: kind(worst.kind) }));
  }
  if (room.incidents.some((each) => each.stage === "check_in")) {
    return line(6, "warn", "account-question", t("Asking whether they are all right."));
  }
  if (room.status === "connecting") return line(4, "warn", "timer-sand", t("Connecting to the microphone."));
  if (room.fault) return line(5, "warn", "ear-hearing-off", t("Cannot hear."));
  if (room.modes.pause) return line(2, "idle", "pause", t("Paused until {time}.", { time: dayAndTime(room.modes.pause) }));
  if (room.nobody_to_call && !room.automations) return line(4, "warn", "phone-off", t("Listening, but there is nobody to call."));
  const notice = room.incidents.find((each) => each.quiet) ?? room.incidents[0];
  if (notice) return line(notice.quiet ? 6 : 3, "warn", "information-outline", t("Listening. Notice: {what}", { what: kind(notice.kind) }));
  if (room.rehearsal?.until > now) return line(3, "warn", "test-tube", t("Being tested. For a moment, some sounds raise no alert."));
  if (room.trial && !room.trial.over) return line(2, "warn", "flask-outline", t("Listening, on trial. Some alerts ring no phone."));
  if (room.speaker_playing) return line(2, "warn", "music", t("The speaker is playing. Listening only for falls, calls and alarms."));
  if (room.visit) return line(1, "calm", "account", t("Listening. Someone is inside."));
  const text = room.last_life
    ? t("Listening. Last heard {ago}.", { ago: ago(now - room.last_life) })
    : t("Listening. Nobody has been heard yet.");
  return line(0, "calm", "ear-hearing", text);
}

export function headline(name, { tone, symbol, text }, notes = []) {
  const lines = [h("span.name", {}, name), h("strong", {}, text), notes.map((each) => h("span.name", {}, each))];
  return h(`span.headline.${tone}`, {}, icon(symbol), h("span", {}, lines));
}

// Why the sound check or the walk test would say nothing about the room, if so.
export function cannotTest(room, { t }) {
  const why = room.modes.pause ? t("Earshot is paused. End the pause first.") : room.fault && t(room.fault);
  return why && h("p.verdict", { role: "status" }, icon("ear-hearing-off"), why);
}

export function incident(each, card, now) {
  const { t, say, kind, sound, time, dayAndTime, ago } = card.words;
  const urgent = each.stage === "alert";
  const judged = urgent || (each.quiet && each.stage === "notice");
  const prominent = urgent || each.pending;
  // A button acts on exactly the incidents that its panel shows. Its key changes with them, so
  // the card ignores taps for a moment when an incident joins the panel.
  const target = each.ids.length === 1 ? each.id : each.ids;
  const panelButton = (name, ...rest) => button(`${name} ${each.ids.join(" ")}`, ...rest);
  const resolve = (verdict) => async () => {
    const key = `note ${each.id}`;
    const note = card.drafts[key] ?? "";
    delete card.drafts[key];
    if (!(await card.act("resolve", { incident: target, note, ...verdict }))) card.drafts[key] = note;
    card.draw();
  };
  const fact = (name, text) => [h("dt", {}, name), h("dd", {}, text)];
  const heard = [...new Set(each.heard.map(([at, name]) => `${sound(name)}\u00a0(${time(at)})`))].join(", ");
  const size = prominent ? ".large" : "";
  let resolveLabel = each.stage === "notice" && !judged ? t("Dismiss") : t("It is dealt with");
  if (each.pending) resolveLabel = t("They are all right");
  const age = now - each.opened;
  return h(
    `section.incident.${each.pending ? "alert.pending" : each.stage}`,
    // A screen reader says it once, and not again each time that it ages.
    { "data-key": `incident ${each.id}`, role: prominent && "alert", "aria-atomic": "false" },
    h("h3", {}, `${each.kinds.map(kind).join(", ")}, ${(age < 43200 ? time : dayAndTime)(each.opened)}`),
    h("p", { "aria-live": "off" }, say(each.cause), each.quiet && judged && ` ${t("In a trial, this rings no phone.")}`),
    each.pending && h("p", {}, h("strong", {}, t("This becomes an alert unless someone confirms that they are all right."))),
    h(
      "dl",
      { "aria-live": "off" },
      fact(t("Raised"), ago(age)),
      (judged || each.pending) && heard && fact(t("Heard"), heard),
      urgent && fact(t("Called"), each.called.join(", ") || t("Nobody")),
      each.unreached.length > 0 && fact(t("Could not be reached"), each.unreached.join(", ")),
      each.never_came.length > 0 && fact(t("Not heard arriving"), each.never_came.join(", ")),
      each.acknowledged_by && fact(t("Going"), each.acknowledged_by),
    ),
    card.mayControl && [
      urgent && !each.acknowledged_by &&
        panelButton("going", t("I'm going"), () => card.act("acknowledge", { incident: target }), ".large.primary"),
      judged && noteField(each.id, card),
      h(
        ".row",
        {},
        panelButton("over", resolveLabel, resolve({}), size),
        judged && panelButton("needless", t("False alarm"), resolve({ false_alarm: true }), size),
        judged && each.kind === "fall" && panelButton("noise", t("That was only a noise"), resolve({ only_a_noise: true }), size),
      ),
    ],
  );
}

export function visit(room, { t, time, ago }, now) {
  const reasons = {
    just_heard: t("They were heard just now"),
    shower_running: t("The shower is running"),
    fall_or_cry: t("A fall or a call was heard"),
    light_on: t("The light is on"),
    shut_in: t("The door is closed"),
    motion: t("The motion sensor is on"),
    radar: t("The radar sees someone"),
    co2_breathing: t("CO2 shows someone breathing"),
    not_seen_elsewhere: t("They have not been seen elsewhere"),
    no_sounds_of_leaving: t("They have not been heard leaving"),
    readings: t("The room's readings look like a visit"),
    co2_nobody: t("CO2 suggests that nobody is there"),
    radar_empty: t("The radar sees nobody"),
    long_quiet: t("It has been quiet for a while"),
    unconfirmed: t("It may have been a noise in the hall"),
    never_heard: t("Nobody has been heard"),
    finished: t("They seemed to have finished"),
    light_switched_off: t("The light went off"),
    sounds_of_leaving: t("There were sounds of leaving"),
    door_opened: t("The door opened"),
    motion_elsewhere: t("There was motion elsewhere"),
  };
  const { started, probability, evidence } = room.visit;
  const pieces = Object.entries(evidence).filter(([name, weight]) => reasons[name] && Math.abs(weight) >= 0.3);
  return h(
    "section.inside",
    {},
    h("h3", {}, t("A visit since {time}", { time: time(started) })),
    h(
      "p",
      {},
      room.last_life >= started && `${t("Last sign of life: {ago}.", { ago: ago(now - room.last_life) })} `,
      t("Earshot is {n}% sure that someone is inside.", { n: Math.min(Math.round(100 * probability), 99) }),
    ),
    h(
      "ul.reasons",
      {},
      pieces.sort((a, b) => b[1] - a[1]).map(([name, weight]) => h("li", {}, h("b", {}, weight > 0 ? "+" : "\u2212"), reasons[name])),
    ),
  );
}
