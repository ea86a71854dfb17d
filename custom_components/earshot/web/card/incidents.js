// Past incidents, what carers say of them, and how well Earshot does in this home.

import { button, folded, h, typed } from "./dom.js";

const LONGEST_NOTE = 500;
const SHOWN_AT_FIRST = 3;

export function noteField(id, { words, drafts }) {
  const label = words.t("A note for the report (optional)");
  return typed(`note ${id}`, drafts, "", { maxlength: LONGEST_NOTE, placeholder: label, "aria-label": label });
}

// Notes are appended, so the draft is cleared first: a second press must not send it again.
export async function saveNote(card, incidentId, fields = {}) {
  const key = `note ${incidentId}`;
  const note = card.drafts[key];
  if (!note?.trim()) return;
  delete card.drafts[key];
  // A field keeps its text while it has the focus, and on iOS a tapped button does not take it.
  card.shadowRoot.querySelector("input:focus")?.blur();
  if (!(await card.act("mark_incident", { incident: incidentId, note, ...fields }))) card.drafts[key] = note;
  card.draw();
}

// An entry's date is shown when it differs from that of the entry before.
function renderEntries({ raised, entries, omission }, { say, day, time }) {
  let previousDay = day(raised);
  const rows = entries.map(({ at, text, is_note }) => {
    const entryDay = at ? day(at) : previousDay;
    const heading = entryDay !== previousDay && h("dt.date", {}, entryDay);
    previousDay = entryDay;
    return [heading, h("dt", {}, at && time(at)), h(is_note ? "dd.note" : "dd", {}, say(text))];
  });
  return [h("dl.entries", {}, rows), omission && h("p.quiet", {}, say(omission))];
}

function moments(each, { t, sound, second, kind }) {
  const sensed = {
    lamp_on: t("The light came on"),
    lamp_off: t("The light went off"),
    door_opened: t("The door opened"),
    door_shut: t("The door shut"),
    motion: t("There was motion in the room"),
    motion_ended: t("The motion stopped"),
    radar_on: t("The radar sees someone"),
    radar_off: t("The radar sees nobody"),
    elsewhere: t("There was motion elsewhere"),
    co2_rise: t("CO2 shows someone breathing"),
  };
  const rows = [
    ...each.timeline.map(([at, name]) => [at, sensed[name] ?? t("Heard: {what}", { what: sound(name) })]),
    [each.raised + 0.1, h("strong", {}, kind(each.kind))],
    ...(each.ended > each.raised ? [[each.ended + 0.2, h("strong", {}, kind("resolved"))]] : []),
  ];
  return h("dl.moments", {}, rows.sort((a, b) => a[0] - b[0]).map(([at, text]) => [h("dt", {}, second(at)), h("dd", {}, text)]));
}

function pastIncident(each, card) {
  const { words, drafts, mayControl } = card;
  const { t, say, kind, dayAndTime } = words;
  const mark = (fields) => card.act("mark_incident", { incident: each.id, ...fields });
  const verdict = (value, label) => {
    const pressed = button(`${value} ${each.id}`, label, () => mark({ verdict: value }));
    pressed.setAttribute("aria-pressed", each.verdict === value);
    return pressed;
  };
  const missed = each.stage === "missed";
  const withdrawn = missed && each.verdict === "false";
  const marks = { real: t("Marked as real."), false: t("Marked as false.") };
  let state = each.accepts_verdict && (marks[each.verdict] ?? t("Not marked yet."));
  if (missed) state = withdrawn ? t("The report was taken back.") : t("Earshot missed this.");
  return folded(
    `case ${each.id}`,
    drafts,
    [`${kind(each.kind)}, ${dayAndTime(each.raised)}`, state && h("span.quiet", {}, state)],
    h("p", {}, say(each.reason), each.stage === "trial" && ` ${t("In a trial, this rings no phone.")}`),
    renderEntries(each, words),
    each.timeline.length > 0 && [h("h4", {}, t("Sounds and sensors")), moments(each, words)],
    mayControl && [
      each.accepts_verdict && h(".row", {}, verdict("real", t("It was real")), verdict("false", t("It was false"))),
      h(".row", {}, noteField(each.id, card), button(`save ${each.id}`, t("Save the note"), () => saveNote(card, each.id))),
      missed && !withdrawn && button(`withdraw ${each.id}`, t("Take this report back"), () => mark({ verdict: "false" })),
    ],
  );
}

export function pastIncidents({ cases }, card) {
  const { t } = card.words;
  const rows = cases.map((each) => pastIncident(each, card));
  const earlier = rows.splice(SHOWN_AT_FIRST);
  return h(
    "section.cases",
    {},
    h("h3", {}, t("Past incidents")),
    rows.length ? rows : h("p.quiet", {}, t("None")),
    earlier.length > 0 && folded("earlier", card.drafts, t("Earlier: {n}", { n: earlier.length }), earlier),
    card.mayControl && button("missed", t("Report a missed fall"), () => card.open(MissedFallForm)),
  );
}

export function record(room, { tally, trial }, { t, say, day, number }) {
  const rate = tally.false_a_month && [...new Set(tally.false_a_month.map(number))].join("\u2013");
  return h(
    "section.record",
    {},
    h("h3", {}, t("What to expect")),
    h("p", {}, say(room.expect)),
    h(
      "p",
      {},
      `${t("In this home, since {date}.", { date: day(tally.since) })} ${say(tally.words)}`,
      rate && h("strong", {}, ` ${t("False alerts a month: {n}.", { n: rate })}`),
    ),
    trial && room.trial?.over && h("p", {}, `${t("The trial that ended on {date}.", { date: day(room.trial.ends) })} ${say(trial)}`),
  );
}

class MissedFallForm {
  #drafts = {};
  #opened;

  constructor(card) {
    this.card = card;
  }

  draw(_, now) {
    const { card } = this;
    const { words } = card;
    const { t, field } = words;
    this.#opened ??= field(now);
    const report = async () => {
      const { when: time = this.#opened, "note missed": note = "" } = this.#drafts;
      if (!time) return card.complain({ message: t("Give the day and the time.") });
      if (await card.act("report_missed_fall", { time, note })) card.open(null);
    };
    return h(
      "section.missed",
      {},
      h("h3", {}, t("Report a missed fall")),
      h("p", {}, t("This calls nobody. It is kept with the past incidents.")),
      h("label", {}, t("Time"), typed("when", this.#drafts, this.#opened, { type: "datetime-local" })),
      noteField("missed", { words, drafts: this.#drafts }),
      h(".row", {}, button("save", t("Save"), report, ".primary"), button("close", t("Close"), () => card.open(null))),
    );
  }
}
