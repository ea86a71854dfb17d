// The viewer's language and clock format, in the home's time zone. A phrase's English is its key.

const FILES = { de: "de", es: "es", fr: "fr", ja: "ja", ru: "ru", zh: "zh-Hans" };
const UNITS = [
  [86400, "day"],
  [3600, "hour"],
  [60, "minute"],
];

function usesTwelveHours({ language, time_format }) {
  if (["12", "24"].includes(time_format)) return time_format === "12";
  const locale = time_format === "system" ? undefined : language;
  return new Intl.DateTimeFormat(locale, { hour: "numeric" }).resolvedOptions().hour12;
}

export async function loadWords(hass) {
  const file = FILES[hass.language.split("-")[0]];
  const fetched = file && fetch(new URL(`../languages/${file}.json`, import.meta.url));
  const [catalogue, localize] = await Promise.all([
    fetched ? fetched.then((answer) => answer.json()).catch(() => ({})) : {},
    hass.loadBackendTranslation("entity", "earshot"),
  ]);
  const language = file || hass.language.startsWith("en") ? hass.language : "en-GB";
  const timeZone = hass.config.time_zone;
  const twelveHours = usesTwelveHours(hass.locale);
  const format = (options, locale = language) => {
    const formatter = new Intl.DateTimeFormat(locale, { timeZone, hourCycle: twelveHours ? "h12" : "h23", ...options });
    return (at) => formatter.format(at * 1000);
  };
  const hour = format({ hourCycle: "h23", hour: "numeric" }, "en");
  // Swedish writes dates and times as an input field holds them.
  const plain = { hourCycle: "h23", dateStyle: "short", timeStyle: "short" };
  const field = format(plain, "sv");
  const date = format({ timeZone: "UTC", dateStyle: "medium" });
  const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
  const state = (path) => localize(`component.earshot.entity.${path}`);
  const t = (text, values = {}) => (catalogue[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => values[name]);
  // What the server says is plain text, or a template with values of either kind.
  const say = (phrase) =>
    phrase?.template ? t(phrase.template, Object.fromEntries(Object.entries(phrase.values).map(([k, v]) => [k, say(v)]))) : phrase;
  const now = Date.now() / 1000;
  return {
    t,
    say,
    twelveHours,
    otherZone: field(now) !== format({ ...plain, timeZone: undefined }, "sv")(now) && timeZone,
    sound: (name) => state(`sensor.current_sound.state.${name}`),
    activity: (name) => state(`sensor.activity.state.${name}`),
    kind: (name) => state(`event.incident.state_attributes.event_type.state.${name}`),
    time: format({ timeStyle: "short" }),
    second: format({ timeStyle: "medium" }),
    dayAndTime: format({ weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit" }),
    day: format({ dateStyle: "medium" }),
    field: (at) => field(at).replace(" ", "T"),
    hour: (at) => Number(hour(at)),
    date: (iso) => date(Date.parse(iso) / 1000),
    number: (value) => value.toLocaleString(language, { maximumFractionDigits: 1 }),
    length(seconds) {
      const [size, unit] = UNITS.find(([size]) => seconds % size === 0);
      return (seconds / size).toLocaleString(language, { style: "unit", unit, unitDisplay: "long" });
    },
    ago(seconds) {
      const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? UNITS.at(-1);
      return seconds < 60 ? relative.format(0, "second") : relative.format(-Math.floor(seconds / size), unit);
    },
  };
}
