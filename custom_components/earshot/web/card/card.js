// The Earshot card, and the page in the sidebar that holds one.

import { timeline, visitList, weeks } from "./charts.js";
import { SoundCheck } from "./check.js";
import { pageGone, pageShown } from "./comeback.js";
import { renderContactControls } from "./contact.js";
import { button, h, icon, problem, show } from "./dom.js";
import { Editor } from "./editor.js";
import { pastIncidents, record, saveNote } from "./incidents.js";
import { ModeForm, modeBoxes, modeLines } from "./modes.js";
import { ReportForm } from "./report.js";
import { headline, incident, status, visit } from "./status.js";
import { thuds } from "./thuds.js";
import { WalkTest } from "./walk.js";
import { loadWords } from "./words.js";

const STYLES = await (await fetch(new URL("./card.css", import.meta.url))).text();
const REDRAW_MS = 10000;
const REFETCH_MS = 60000;
// A connection can die without closing, and the card must not go on looking calm.
const PING_TIMEOUT_MS = 8000;
// When buttons come or go, others slide under the finger. For this long they take no tap.
const SETTLE_MS = 800;

class Card extends HTMLElement {
  // What is typed, unfolded or picked, by its key.
  drafts = {};
  mayControl = false;
  rooms = null;
  #hass;
  #config = {};
  #body = h("ha-card");
  #disabled = [];
  #skew = 0;
  #chosen = null;
  #days = 28;
  #fetched = {};
  #tool = null;
  #toolRoom = null;
  #error = null;
  #touched = null;
  #buttons = "";
  #settling = null;
  #answering = true;
  #stop = null;

  static getConfigElement = () => document.createElement("earshot-card-editor");
  static getStubConfig = () => ({});
  getCardSize = () => 8;
  getGridOptions = () => ({ columns: 12, min_columns: 9 });

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).append(h("style", {}, STYLES), this.#body);
    for (const type of ["click", "change"]) {
      this.#body.addEventListener(type, ({ target }) => (this.#touched = target.closest("[data-key]")?.dataset.key), true);
    }
  }

  setConfig(config) {
    if (config.rooms && !Array.isArray(config.rooms)) throw new Error("rooms must be a list of device ids");
    this.#config = config;
    this.draw();
  }

  get hass() {
    return this.#hass;
  }

  set hass(hass) {
    const before = this.#hass;
    this.#hass = hass;
    if (hass.language !== before?.language || hass.locale !== before?.locale || hass.config.time_zone !== before?.config.time_zone) {
      loadWords(hass).then((words) => {
        this.words = words;
        this.draw();
      });
    }
    if (hass.connected !== before?.connected) this.#connect();
  }

  connectedCallback() {
    this.#connect();
  }

  disconnectedCallback() {
    this.#connect();
    this.open(null);
  }

  open(Tool, ...more) {
    this.#tool?.close?.();
    this.#error = null;
    const room = Tool && this.#room();
    [this.#tool, this.#toolRoom] = [Tool && new Tool(this, room, ...more), room?.id];
    this.draw();
    if (Tool) this.#body.querySelector(".tool :is(select, input, button)")?.focus();
  }

  // These two resolve to whether it worked.
  act = (action, fields = {}) =>
    this.attempt(() => this.#hass.callService("earshot", action, { device_id: this.#room()?.device_id, ...fields }, undefined, false));

  async attempt(work) {
    const key = this.#touched;
    this.#error = null;
    try {
      await work();
    } catch (error) {
      await this.complain(error, key);
      return false;
    }
    this.draw();
    return true;
  }

  async complain(error, beside = this.#touched) {
    const localize = error.translation_key && (await this.#hass.loadBackendTranslation("exceptions", error.translation_domain));
    const key = `component.${error.translation_domain}.exceptions.${error.translation_key}.message`;
    const text = (localize && localize(key, error.translation_placeholders)) || error.message || this.words.t("That did not work.");
    this.#error = { text, beside };
    this.draw();
  }

  #connect() {
    this.#stop?.();
    this.#stop = null;
    if (!this.isConnected || !this.#hass?.connected) return this.draw();
    const { connection } = this.#hass;
    const onRooms = ({ now, rooms, disabled = [], may_control }) => {
      this.#keepNotes(rooms);
      [this.rooms, this.#skew, this.mayControl] = [rooms, now - Date.now() / 1000, may_control];
      this.#disabled = disabled.map((each) => ({ ...each, disabled: true, modes: {} }));
      this.draw();
    };
    const subscribed = connection.subscribeMessage(onRooms, { type: "earshot/subscribe" }, { resubscribe: false });
    // Earshot may load after Home Assistant first answers.
    let refused = false;
    subscribed.catch(() => {
      refused = true;
      onRooms({ now: Date.now() / 1000, rooms: [] });
    });
    const timer = setInterval(async () => {
      if (refused) return this.#connect();
      const late = new Promise((resolve) => setTimeout(resolve, PING_TIMEOUT_MS, false));
      this.#answering = await Promise.race([connection.ping().then(() => true, () => false), late]);
      this.draw();
    }, REDRAW_MS);
    this.#stop = () => {
      clearInterval(timer);
      // After a reconnection the old number could name somebody else's subscription.
      if (this.#hass.connected) subscribed.then((stop) => stop()).catch(() => {});
    };
  }

  // A note that was being typed when its alert ended goes to the past incident.
  #keepNotes(rooms) {
    for (const { id, device_id, incidents } of this.rooms ?? []) {
      const open = rooms.find((each) => each.id === id)?.incidents;
      for (const { id: incident } of open ? incidents : []) {
        const note = this.drafts[`note ${incident}`];
        if (!note?.trim() || open.some((each) => each.id === incident)) continue;
        this.drafts[`case ${incident}`] = true;
        saveNote(this, incident, { device_id });
      }
    }
  }

  #shown() {
    const wanted = this.#config.rooms;
    return [...this.rooms, ...this.#disabled].filter((room) => !wanted?.length || wanted.includes(room.device_id));
  }

  #room() {
    const rooms = this.#shown();
    return rooms.length === 1 ? rooms[0] : rooms.find((room) => room.id === this.#chosen);
  }

  #choose(id) {
    this.#chosen = id;
    this.open(null);
    this.#body.querySelector("button")?.focus();
  }

  #fetch(room) {
    const key = [room.id, room.revision, room.visit && room.last_life, room.trial?.ends, this.#days].join();
    if (this.#fetched.room !== room.id) this.past = null;
    if (this.#fetched.key === key && Date.now() - this.#fetched.at < REFETCH_MS) return;
    this.#fetched = { key, room: room.id, at: Date.now() };
    const keep = (past) => {
      if (this.#fetched.key !== key) return;
      this.past = past;
      this.draw();
    };
    this.#hass.callWS({ type: "earshot/history", room: room.id, days: this.#days }).then(keep, () => keep(null));
  }

  draw() {
    if (!this.words) return;
    const { t } = this.words;
    const trouble = (symbol, text) => [h("header", { role: "status" }, headline("Earshot", { tone: "warn", symbol, text }))];
    const now = Date.now() / 1000 + this.#skew;
    const gone = t("A room of this card has been removed. Edit the card to choose its rooms.");
    let parts;
    if (!this.#hass.connected || !this.#answering) parts = trouble("lan-disconnect", t("No connection to Home Assistant."));
    else if (!this.rooms) parts = [];
    else if (!this.rooms.length && !this.#disabled.length) parts = trouble("ear-hearing-off", t("Earshot is not running any room."));
    else if (!this.#shown().length) parts = trouble("ear-hearing-off", gone);
    else {
      const some = this.#shown().length < new Set(this.#config.rooms).size;
      parts = [some && problem(gone), this.#room() ? this.#detail(this.#room(), now) : this.#list(now)];
    }
    const page = h("", {}, this.#config.title && h("h2", {}, String(this.#config.title)), parts);
    this.#placeError(page);
    this.#settle(page);
    show(this.#body, [...page.children]);
  }

  #placeError(page) {
    if (!this.#error) return;
    const control = page.querySelector(`[data-key="${CSS.escape(this.#error.beside)}"]`);
    (control?.closest(".row, li") ?? control ?? page.querySelector("header") ?? page.firstChild)?.after(problem(this.#error.text));
  }

  #settle(page) {
    const buttons = [...page.querySelectorAll("button")].map((each) => each.dataset.key).join();
    if (this.#buttons && buttons !== this.#buttons) {
      this.#body.classList.add("settling");
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.#body.classList.remove("settling"), SETTLE_MS);
    }
    this.#buttons = buttons;
  }

  #lines(rooms, now) {
    return rooms
      .map((room) => ({ room, line: status(room, this.words, now) }))
      .sort((a, b) => b.line.urgency - a.line.urgency || a.room.name.localeCompare(b.room.name, undefined, { numeric: true }));
  }

  #entry({ room, line }) {
    const label = [headline(room.name, line, modeLines(room, this.words)), icon("chevron-right")];
    return button(room.id, label, () => this.#choose(room.id), ".room");
  }

  #toolFor(room, now) {
    return this.#tool && this.#toolRoom === room?.id && h(".tool", {}, this.#tool.draw(room, now));
  }

  #zone() {
    const { t, otherZone } = this.words;
    return otherZone && h("p.zone.quiet", {}, t("Times are those of the home: {zone}.", { zone: otherZone.replaceAll("_", " ") }));
  }

  #list(now) {
    const { t } = this.words;
    const away = this.rooms.filter((room) => room.modes.away).map((room) => room.device_id);
    const footer = h(
      "footer.row",
      {},
      button("away", t("Away, for the whole home"), () => this.open(ModeForm, "away")),
      away.length > 0 && button("home", t("Home again"), () => this.act("away", { device_id: away, duration: 0 })),
    );
    return [
      h(".rooms", {}, this.#lines(this.#shown(), now).map((each) => this.#entry(each))),
      this.#zone(),
      this.#toolFor(undefined, now) || (this.mayControl && this.rooms.length > 0 && footer),
    ];
  }

  #detail(room, now) {
    const { words } = this;
    const { t } = words;
    const others = this.#shown().filter((each) => each !== room);
    const calling = this.#lines(others, now).filter(({ line }) => line.tone === "alert");
    const top = [
      others.length > 0 && button("back", [icon("chevron-left"), t("All rooms")], () => this.#choose(null), ".back"),
      ...calling.slice(0, 3).map((each) => this.#entry(each)),
      h("header", { role: "status" }, headline(room.name, status(room, words, now))),
      this.#zone(),
    ];
    if (room.disabled) return top;
    this.#fetch(room);
    return [
      ...top,
      room.fault && room.status !== "connecting" && !room.incidents.some((each) => each.kind === "cannot_hear") && h("p", {}, t(room.fault)),
      ...room.incidents.map((each) => incident(each, this, now)),
      renderContactControls(room, this),
      ...modeBoxes(room, this),
      room.nobody_to_call && !room.automations && h("p.problem", {}, icon("phone-off"), t("Earshot has nobody to call. Add a contact in its settings.")),
      room.visit && visit(room, words, now),
      ...[this.#toolFor(room, now) || this.#history(room, now)].flat(),
    ];
  }

  #history(room, now) {
    const { words, past } = this;
    const { t } = words;
    const period = (days) => {
      this.#days = days;
      this.draw();
    };
    const tool = (key, label, Tool) => button(key, label, () => this.open(Tool, key));
    const modes = { pause: t("Pause"), visitors: t("Visitors"), away: t("Away") };
    return [
      past && timeline(past, words),
      past && visitList(past, this),
      past && pastIncidents(past, this),
      past && room.personal && weeks(past, this, this.#days, period),
      past && record(room, past, words),
      room.drill?.outcome && h("p.drill", {}, t("Last drill, {ago}: {outcome}", { ago: words.ago(now - room.drill.at), outcome: words.say(room.drill.outcome) })),
      room.thuds.length > 0 && thuds(room, this, now),
      h(
        "footer.row",
        {},
        this.mayControl && [
          tool("check", t("Sound check"), SoundCheck),
          tool("walk", t("Walk test"), WalkTest),
          (!room.trial || room.trial.over) && tool("trial", t("Trial"), ModeForm),
          Object.entries(modes).map(([key, label]) => tool(key, label, ModeForm)),
        ],
        tool("report", t("Report"), ReportForm),
      ),
      !this.mayControl && h("p.quiet", {}, t("Your account can look, but not answer or change anything.")),
    ];
  }
}

class Panel extends HTMLElement {
  #card = document.createElement("earshot-card");
  #menu = document.createElement("ha-menu-button");

  constructor() {
    super();
    const bar = h("nav", {}, this.#menu, "Earshot");
    this.attachShadow({ mode: "open" }).append(h("style", {}, STYLES), bar, h("main", {}, this.#card));
    // Home Assistant may have set these before this class was defined.
    for (const name of ["hass", "narrow"].filter((each) => Object.hasOwn(this, each))) {
      const value = this[name];
      delete this[name];
      this[name] = value;
    }
  }

  connectedCallback() {
    pageShown();
  }

  disconnectedCallback() {
    pageGone();
  }

  set hass(hass) {
    this.#card.hass = this.#menu.hass = hass;
  }

  set narrow(narrow) {
    this.#menu.narrow = narrow;
  }
}

customElements.define("earshot-card", Card);
customElements.define("earshot-card-editor", Editor);
customElements.define("earshot-panel", Panel);
(window.customCards ??= []).push({ type: "earshot-card", name: "Earshot", preview: true });
