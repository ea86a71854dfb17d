// The sounds that a room has learned are harmless, and the way to take that back.

import { button, h } from "./dom.js";

export function thuds(room, { words, act, mayControl }, now) {
  const { t, ago } = words;
  const entry = ({ id, sound, visits, marked, heard_at }) => {
    const values = { n: visits, ago: ago(now - heard_at) };
    let text = t("A voice or knock heard in {n} visits that ended well. Learned: {ago}.", values);
    if (marked) text = t("A thud that a carer said was only a noise. Learned: {ago}.", values);
    else if (sound === "fall") text = t("A thud heard in {n} visits that ended well. Learned: {ago}.", values);
    else if (sound === "other") text = t("An unnamed sound of activity, heard in {n} visits. Learned: {ago}.", values);
    return h("li", {}, h("span", {}, text), mayControl && button(`thud ${id}`, t("Forget it"), () => act("forget_thuds", { thud: id })));
  };
  return h(
    "section.thuds",
    {},
    h("h3", {}, t("Familiar sounds")),
    h("p", {}, t("These count for less than a fall. One that is followed by stillness still raises an alert.")),
    h("ul", {}, room.thuds.map(entry)),
  );
}
