// Home Assistant replaces the registry of elements as it starts, and would lose an earlier card.
customElements.whenDefined("home-assistant").then(() => import("./card.js"));
