// Building and updating the page. Strings only ever become text nodes, never markup.

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  if (classes.length) element.className = classes.join(" ");
  element.handlers = {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = element.handlers[key] = value;
    else if (value === true) element.setAttribute(key, "");
    else if (value || value === 0) element.setAttribute(key, value);
  }
  element.append(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

export const icon = (name) => h("ha-icon", { icon: `mdi:${name}`, "aria-hidden": "true" });

export const button = (key, label, onclick, style = "") =>
  h(`button${style}`, { type: "button", "data-key": key, onclick }, label);

export const problem = (text, symbol = "alert-circle-outline") => h("p.problem", { role: "alert" }, icon(symbol), text);

// `options` are pairs of a value and its name.
export const choice = (attributes, options, chosen) =>
  h("select", attributes, options.map(([value, name]) => h("option", { value, selected: value === chosen }, name)));

// `drafts` holds what has been typed and not yet sent.
export const typed = (key, drafts, saved, attributes) =>
  h("input", { "data-key": key, value: drafts[key] ?? saved, oninput: ({ target }) => (drafts[key] = target.value), ...attributes });

export const folded = (key, drafts, summary, ...content) =>
  h(
    "details",
    { "data-key": key, open: drafts[key] },
    h("summary", { onclick: ({ currentTarget }) => (drafts[key] = !currentTarget.parentNode.open) }, summary),
    h("section", {}, ...content),
  );

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;

// Change the page in place, so that focus, typing and a finger on a button all survive.
export function show(container, parts) {
  const spare = [...container.childNodes];
  const wanted = parts.filter(Boolean).map((part) => {
    const index = spare.findIndex((each) => identity(each) === identity(part));
    return index < 0 ? part : update(spare.splice(index, 1)[0], part);
  });
  for (const each of spare) each.remove();
  wanted.forEach((part, index) => {
    if (container.childNodes[index] !== part) container.insertBefore(part, container.childNodes[index] ?? null);
  });
}

function update(shown, part) {
  if (!part.handlers) {
    if (shown.data !== part.data) shown.data = part.data;
    return shown;
  }
  const { value } = part;
  for (const name of shown.getAttributeNames()) if (!part.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of part.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  for (const name of Object.keys({ ...shown.handlers, ...part.handlers })) shown[name] = part.handlers[name] ?? null;
  shown.handlers = part.handlers;
  show(shown, [...part.childNodes]);
  // A choice that was refused goes back to what is true.
  if (shown.matches("select, input:not(:focus)") && shown.value !== value) shown.value = value;
  return shown;
}
