// Building the page. Text only ever becomes text nodes, so nothing that was stored can become markup.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => document.getElementById(id);

/** Nodes that stay are not moved, so that focus and scrolling survive a live update. */
export function fill(node, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));
  const kept = new Set(wanted);
  for (const child of [...node.childNodes]) if (!kept.has(child)) child.remove();
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
  return node;
}

export function notice(text, kind = "") {
  const node = h("p", { class: `notice ${kind}`, onclick: () => node.remove() }, text);
  byId("notices").append(node);
  setTimeout(() => node.remove(), kind === "bad" ? 12000 : 5000);
}

/** Wraps a handler so that its failure or warnings are shown to the owner. */
export const attempt = (action) => async (event) => {
  try {
    (await action(event))?.warnings?.forEach((warning) => notice(warning));
  } catch (error) {
    if (error.name !== "AbortError" && error.status !== 401) notice(error.message, "bad");
  }
};

export const button = (text, action, attributes) =>
  h("button", { type: "button", onclick: attempt(action), ...attributes }, text);

/** `action` is given the values by name, and the form. */
export function form(action, attributes, ...children) {
  const submit = attempt(() => action(Object.fromEntries(new FormData(node)), node));
  const node = h("form", { ...attributes, onsubmit: (event) => (event.preventDefault(), submit()) }, children);
  return node;
}

export function chooseFiles(action, attributes) {
  const input = h("input", { type: "file", ...attributes, onchange: attempt(() => action([...input.files])) });
  input.click();
}

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map((option) => {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: value === chosen }, text);
  }));
export const section = (title, ...children) => h("section", { class: "panel" }, h("h2", {}, title), children);
export const hint = (...text) => h("p", { class: "hint" }, text);
export const empty = (...text) => h("p", { class: "empty" }, text);
export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const moment = (iso) => iso.slice(0, 16).replace("T", " ");
