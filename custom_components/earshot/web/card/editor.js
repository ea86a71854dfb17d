// The card's visual editor.

import { loadWords } from "./words.js";

const SCHEMA = [
  { name: "title", selector: { text: {} } },
  { name: "rooms", selector: { device: { multiple: true, filter: { integration: "earshot" } } } },
];

export class Editor extends HTMLElement {
  #form = document.createElement("ha-form");

  setConfig(config) {
    this.#form.data = config;
  }

  set hass(hass) {
    const first = !this.#form.hass;
    this.#form.hass = hass;
    if (first) loadWords(hass).then((words) => this.#build(words));
  }

  #build({ t }) {
    const labels = { title: t("Title"), rooms: t("Rooms (all, if none is chosen)") };
    Object.assign(this.#form, { schema: SCHEMA, computeLabel: ({ name }) => labels[name] });
    this.#form.addEventListener("value-changed", ({ detail }) =>
      this.dispatchEvent(new CustomEvent("config-changed", { detail: { config: detail.value }, bubbles: true, composed: true })),
    );
    this.append(this.#form);
  }
}
