// The last 24 hours, and recent weeks against what is usual. Patterns and words repeat each colour.

import { choice, folded, h } from "./dom.js";

const HOUR = 3600;
const DAY = 24 * HOUR;
const ACTIVITIES = ["toilet", "wash", "shower", "bath", "night_visit"];

export function timeline(past, { t, time, hour, sound, activity, kind }) {
  const start = past.now - DAY;
  const share = (seconds) => `${((100 * seconds) / DAY).toFixed(2)}%`;
  const mark = (style, from, to, title, more = "") =>
    h(`i.${style}`, { title, style: `left:${share(Math.max(from - start, 0))};width:${share(to - Math.max(from, start))};${more}` });
  const gaps = {
    deaf: t("Could not hear"),
    paused: t("Paused"),
    away: t("Away"),
    visitors: t("Visitors"),
    unknown: t("Not yet set up"),
  };
  const cover = [[start, past.cover[0]?.[0] ?? past.now, "unknown"], ...past.cover].filter(
    ([from, to, name]) => gaps[name] && to - from >= 30,
  );
  const shading = () => cover.map(([from, to, name]) => mark(name, from, to, `${gaps[name]} ${time(from)}\u2013${time(to)}`));
  const lane = (name, ...marks) => [h("span.label", {}, name), h(".lane", {}, marks)];
  // Not every zone is a whole number of hours from UTC, but all are whole quarters.
  const quarters = Array.from({ length: 96 }, (_, index) => Math.ceil(start / 900 + index) * 900);
  const hours = quarters.filter((at) => hour(at) !== hour(at - 900));
  const busiest = Math.max(...past.usual.visits_by_hour);
  const usualHours = hours.map((at) =>
    mark("usual", at, Math.min(at + HOUR, past.now), "", `height:${Math.round((100 * past.usual.visits_by_hour[hour(at)]) / busiest)}%`),
  );
  const marked = [...new Set(cover.map((each) => each[2]))];
  const spoken = [
    t("Visits: {n}", { n: past.visits.length }),
    ...cover.map(([from, to, name]) => `${gaps[name]} ${time(from)}\u2013${time(to)}`),
  ];
  return h(
    "section.day",
    {},
    h("h3", {}, t("The last 24 hours")),
    h(
      ".timeline",
      { role: "img", "aria-label": spoken.join(". ") },
      lane(
        t("Visits"),
        ...shading(),
        ...past.visits.map(([from, to, name]) => mark("visit", from, to, `${time(from)} ${activity(name)}`)),
        ...past.alerts.map(([at, name]) => mark("raised", at, at, `${time(at)} ${kind(name)}`)),
      ),
      lane(t("Sounds"), ...shading(), ...past.sounds.map(([from, to, name]) => mark("sound", from, to, `${time(from)} ${sound(name)}`))),
      past.usual.visits !== null && lane(t("Usually"), ...usualHours),
      h("span"),
      h(
        ".axis",
        {},
        hours
          .filter((at) => hour(at) % 6 === 0 && at - start > 2 * HOUR && past.now - at > 2 * HOUR)
          .map((at) => h("span", { style: `left:${share(at - start)}` }, time(at))),
      ),
    ),
    h(
      ".legend",
      {},
      past.alerts.length > 0 && h("span", {}, h("i.raised"), t("Alert")),
      marked.map((name) => h("span", {}, h(`i.${name}`), gaps[name])),
    ),
  );
}

// By the same days as the bars and the report, so that the three agree.
export function visitList(past, { words, act, drafts, mayControl }) {
  const { t, time, date, activity } = words;
  const correct = (at) => (event) =>
    act("correct_activity", { activity: event.target.value, time: new Date(at * 1000).toISOString() });
  const roles = {
    continued: t("Part of the visit before it"),
    visitors: t("Not counted: there were visitors"),
    night: t("Counts as a night visit"),
  };
  const row = ([from, to, name, role]) => {
    const field = { "data-key": `visit ${from}`, "aria-label": t("What the visit at {time} was", { time: time(from) }), onchange: correct(from) };
    const why = !(role === "night" && name === "night_visit") && roles[role];
    const unlike = role === "day" && name === "night_visit" && t("Counts as a daytime visit");
    return h(
      "li",
      { "data-key": `stay ${from}` },
      h("span", {}, `${time(from)}, ${t("{n} min", { n: Math.max(1, Math.round((to - from) / 60)) })}`, h("span.quiet", {}, why || unlike)),
      mayControl ? choice(field, ACTIVITIES.map((each) => [each, activity(each)]), name) : activity(name),
    );
  };
  const day = (each) => [
    h("h4", {}, `${date(each.date)}. ${t("Visits: {n}", { n: each.count })}`),
    h("ul.visits", {}, each.stays.map(row).reverse()),
  ];
  const listed = past.listed.filter((each) => each.stays.length);
  return (
    listed.length > 0 &&
    folded(
      "visits",
      drafts,
      t("Visits today: {n}", { n: past.listed[0].count }),
      h("p.quiet", {}, t("A day runs from 06:00, and its night from 23:00."), mayControl && ` ${t("If one is named wrongly, change it. Earshot learns from that.")}`),
      listed.map(day),
    )
  );
}

// A finger, a pointer or the arrow keys pick a day, and the line below says its date and count.
function bars(title, key, counts, { usual, days }, card) {
  const { t, date, number } = card.words;
  const top = Math.max(2, usual[key] ?? 0, ...days.map((day) => day[key]));
  const height = (value) => `${((100 * value) / top).toFixed(1)}%`;
  const picked = days.find((day) => day.date === card.drafts.day) ?? days.at(-1);
  const pick = (index) => {
    const day = days[Math.min(Math.max(index, 0), days.length - 1)];
    if (day.date === card.drafts.day) return;
    card.drafts.day = day.date;
    card.draw();
  };
  const point = ({ currentTarget: { children }, clientX }) =>
    pick(days.findLastIndex((_, index) => children[index].getBoundingClientRect().left <= clientX));
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    pick(days.indexOf(picked) + step);
  };
  const bar = (day) => {
    const style = day[key] === null ? ".deaf" : day[counts] ? "" : ".partial";
    return h(`i${style}${day === picked ? ".picked" : ""}`, { "data-key": day.date, style: `height:${height(day[key] ?? top)}` });
  };
  const count = key === "night_visits" && !picked.night_begun ? "\u2013" : (picked[key] ?? t("Unheard"));
  const reading = `${date(picked.date)}: ${count}`;
  const slider = { role: "slider", tabindex: 0, "aria-valuemin": 0, "aria-valuemax": days.length - 1, "aria-valuenow": days.indexOf(picked) };
  return [
    h(".caption", {}, h("span", {}, title), usual[key] !== null && h("span.mean", {}, t("usually {n}", { n: number(usual[key]) }))),
    h(
      days.length > 60 ? ".bars.dense" : ".bars",
      { ...slider, "aria-label": title, "aria-valuetext": reading, "data-top": number(top), onpointerdown: point, onpointermove: point, onkeydown },
      days.map(bar),
      usual[key] !== null && h("hr", { style: `bottom:${height(usual[key])}` }),
    ),
    h(".caption.quiet", {}, h("span", {}, date(days[0].date)), h("strong.reading", {}, reading)),
  ];
}

export function weeks(past, card, count, choose) {
  const { t } = card.words;
  const { usual, days } = past;
  const periods = [[14, t("2 weeks")], [28, t("4 weeks")], [91, t("3 months")], [365, t("A year")]];
  const period = { "data-key": "period", "aria-label": t("Period"), onchange: (event) => choose(Number(event.target.value)) };
  return h(
    "section.routine",
    {},
    h(".caption", {}, h("h3", {}, t("Routine")), choice(period, periods, count)),
    usual.days_learned < past.learning_days &&
      h("p.quiet", {}, t("Learning what is usual: {n} of {all} days.", { n: usual.days_learned, all: past.learning_days })),
    days.length > 1 && [
      bars(t("Visits a day"), "visits", "day_counts", past, card),
      bars(t("Night visits"), "night_visits", "night_counts", past, card),
      h(
        ".legend",
        {},
        h("span", {}, h("i.partial"), t("Incomplete, and left out of what is usual")),
        days.some((day) => day.visits === null || day.night_visits === null) && h("span", {}, h("i.deaf"), t("Unheard")),
      ),
    ],
  );
}
