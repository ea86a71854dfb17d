// When Home Assistant restarts, it takes Earshot's page down until Earshot has loaded. Its router
// can fail as the page returns, and then shows a spinner until the browser reloads.

const LOOK_MS = 1000;
const PATIENCE = 3;
let timer;

export function pageShown() {
  clearInterval(timer);
}

export function pageGone() {
  let overdue = 0;
  clearInterval(timer);
  timer = setInterval(() => {
    if (location.pathname.split("/")[1] !== "earshot") return clearInterval(timer);
    const { connected, config, panels } = document.querySelector("home-assistant").hass;
    overdue = connected && config.state === "RUNNING" && panels.earshot && !document.hidden ? overdue + 1 : 0;
    if (overdue === PATIENCE) location.reload();
  }, LOOK_MS);
}
