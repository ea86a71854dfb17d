// During an alert: ask the person again, speak a typed sentence, or ring their own telephone.

import { button, h, typed } from "./dom.js";

const MAX_MESSAGE_LENGTH = 200;

export function renderContactControls(room, card) {
  const { t } = card.words;
  const { drafts } = card;
  const alert = room.incidents.find((panel) => panel.stage === "alert");
  if (!alert || !card.mayControl || !(room.has_speaker || room.tel_uri)) return null;
  const [statusKey, messageKey] = [`contact status ${alert.id}`, `contact message ${room.id}`];
  const setStatus = (text) => {
    drafts[statusKey] = text;
    card.draw();
  };
  const askAgain = async () => {
    const descriptions = {
      fine: t("Asked again: they answered that they are fine."),
      not_fine: t("Asked again: they may need help."),
      unclear: t("Asked again: the answer was not understood."),
      none: t("Asked again: there was no answer."),
    };
    let reply;
    setStatus(t("Asking whether they are all right."));
    await card.attempt(async () => {
      const result = await card.hass.callService("earshot", "ask_again", { device_id: room.device_id }, undefined, false, true);
      reply = result.response.reply;
    });
    setStatus(descriptions[reply]);
  };
  const say = async () => {
    const message = drafts[messageKey] ?? "";
    // A field keeps its text while it has the focus, and on iOS a tapped button does not take it.
    card.shadowRoot.querySelector("input:focus")?.blur();
    if (!(await card.act("say", { message }))) return;
    delete drafts[messageKey];
    setStatus(t("Said through the speaker: {message}", { message }));
  };
  const label = t("A sentence for the speaker");
  return h(
    "section.contact",
    {},
    h(
      ".row",
      {},
      room.has_speaker && button("ask again", t("Ask again now"), askAgain),
      room.tel_uri && h("a.button", { href: room.tel_uri }, t("Call her")),
    ),
    room.has_speaker &&
      h(
        ".row",
        { "data-key": "message row" },
        typed(messageKey, drafts, "", { maxlength: MAX_MESSAGE_LENGTH, placeholder: label, "aria-label": label }),
        button("say", t("Say it"), say),
      ),
    h("p", { role: "status" }, drafts[statusKey]),
  );
}
