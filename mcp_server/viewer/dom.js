// Building the page. Text only ever becomes text nodes, so nothing that was stored can become markup.

// The browser, the owner or a running action sets these, so an update leaves them alone.
const NOT_DRAWN = ["open", "tabindex", "aria-busy", "data-failed"];
const handlers = new WeakMap();

const nodesOf = (children) => children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));
// The content security policy refuses a style as an attribute.
const set = (node, name, value) => (name === "style" ? (node.style.cssText = value) : node.setAttribute(name, value));

function build(node, attributes, children) {
  const own = {};
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) own[name] = value;
    else if (name.startsWith("aria-") && value != null) set(node, name, value);
    else if (value !== false && value != null) set(node, name, value === true ? "" : value);
  }
  handlers.set(Object.assign(node, own), own);
  for (const child of nodesOf(children)) node.append(child);
  return node;
}

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => document.getElementById(id);

/** A field's value as it was drawn, before any typing. */
export const drawnValue = (input) => input.options
  ? (input.querySelector("[selected]") ?? input.options[0]).value
  : input.defaultValue.replace(/\r\n?/g, "\n");

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.("name") ?? node.classList?.[0]}`;

function update(old, fresh) {
  if (old === fresh) return old;
  if (old instanceof Text) return old.data === fresh.data ? old : fresh;
  const [isUntouched, value] = [old.matches("input, textarea, select") && old.value === drawnValue(old), fresh.value];
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && !NOT_DRAWN.includes(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value && !NOT_DRAWN.includes(name)) set(old, name, value);
  for (const name in handlers.get(old)) old[name] = null;
  handlers.set(Object.assign(old, handlers.get(fresh)), handlers.get(fresh));
  fill(old, [...fresh.childNodes]);
  if (old.type === "checkbox") old.checked = fresh.checked;
  else if (isUntouched && old.value !== value) old.value = value;
  return old;
}

/**
 * Makes a node's children look like these. Those that it has are updated in place, matched by tag and by `data-key`,
 * name or first class, so that typing, focus, open folds and playing sound survive. A handler must therefore reach its
 * element through the event, and not through a variable.
 */
export function fill(node, ...children) {
  const spare = new Map();
  for (const child of [...node.childNodes].reverse()) {
    const name = identity(child);
    (spare.get(name) ?? spare.set(name, []).get(name)).push(child);
  }
  const wanted = nodesOf(children).map((fresh) => update(spare.get(identity(fresh))?.pop() ?? fresh, fresh));
  const kept = new Set(wanted);
  for (const child of [...node.childNodes]) if (!kept.has(child)) child.remove();
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
  return node;
}

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map((option) => {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: value === chosen }, text);
  }));
export const section = (title, ...children) => h("section", { class: "panel", "data-key": title }, h("h2", {}, title), children);
export const heading = (title, ...beside) =>
  h("div", { class: "heading" }, h("h1", { dir: "auto" }, title), h("div", { class: "row wrap" }, beside));
export const hint = (...text) => h("p", { class: "hint" }, text);
export const empty = (...text) => h("p", { class: "empty" }, text);
export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const moment = (iso) => iso.slice(0, 16).replace("T", " ");
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const markFailed = ({ target }) => target.toggleAttribute("data-failed", true);
