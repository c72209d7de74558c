// Buttons, forms, notices and dialogs. An action runs once, tells of its failure, and loses nothing that was typed.

import { byId, drawnValue, fill, h } from "./dom.js";
import { redraw } from "./view.js";

const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PIXELS = 24;
const dialog = byId("dialog");
const drafts = new Map(Object.entries(JSON.parse(sessionStorage.drafts ?? "{}")));

/** A notice replaces another with the same words. With `stays`, only the owner takes it away. */
export function notice(text, { bad = false, stays = false, offer } = {}) {
  const dismiss = h("button", { class: "quiet", "aria-label": "Dismiss" }, "✕");
  const node = h("div", { class: bad ? "notice bad" : "notice" }, h("p", {}, text), offer, dismiss);
  node.onclick = ({ target }) => target.closest("a, button") && node.remove();
  for (const other of [...byId("notices").children]) if (other.firstChild.textContent === text) other.remove();
  byId("notices").append(node);
  if (!stays) setTimeout(() => node.remove(), bad || offer ? 12000 : 4000);
}

export const undoable = (text, undo) => notice(text, { offer: button("Undo", undo) });

export function report(error) {
  if (error.name === "AbortError" || error.status === 401) return;
  if (error.offline && !byId("offline").hidden && !dialog.open) byId("offline").animate({ opacity: [0.2, 1] }, 500);
  else notice(error.message, { bad: true });
}

/** Wraps a handler. Its element is busy, and takes no second press, until the view shows the outcome. */
export const attempt = (action) => async (event) => {
  const node = event?.currentTarget;
  if (node?.getAttribute?.("aria-busy")) return;
  node?.setAttribute?.("aria-busy", true);
  try {
    (await action(event))?.warnings?.forEach((warning) => notice(warning));
  } catch (error) {
    report(error);
  }
  const drawn = redraw();
  if (node?.closest?.("main")) await drawn;
  node?.removeAttribute?.("aria-busy");
};

export const button = (text, action, attributes) =>
  h("button", { type: "button", onclick: attempt(action), ...attributes }, text);

/** The second half of a double click would land on whatever has taken the place of the first one's button. */
function ignoreSecondClicks() {
  let last;
  addEventListener("click", (event) => {
    if (!event.detail || !event.target.closest("a, button:not([data-repeats]), [type=checkbox], label.card")) return;
    if (last?.target.closest("label")?.control === event.target && last.target !== event.target) return; // A label passes its click on.
    const isDoubleTap = event.pointerType === "touch" && last && event.timeStamp - last.timeStamp < DOUBLE_TAP_MS
      && Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_TAP_PIXELS;
    if (event.detail > 1 || isDoubleTap) event.preventDefault(), event.stopPropagation();
    else last = event;
  }, { capture: true });
}

const fieldsOf = (node) => [...node.elements].filter((input) => input.name);
export const hasDraft = (key) => drafts.has(key);

function keepDraft(key, draft) {
  if (Object.keys(draft).length) drafts.set(key, draft);
  else drafts.delete(key);
  try {
    sessionStorage.drafts = JSON.stringify(Object.fromEntries(drafts));
  } catch {
    sessionStorage.removeItem("drafts"); // Too long to keep across a reload.
  }
}

/** Of the form with this key, or of those whose keys end in this id. */
export const dropDrafts = (key) => [...drafts.keys()].filter((one) => one.endsWith(key)).forEach((one) => keepDraft(one, {}));

function noteTyping({ currentTarget: { dataset: { key } }, target: input }) {
  const { [input.name]: earlier, ...others } = drafts.get(key) ?? {};
  const edit = { value: input.value, base: earlier?.base ?? drawnValue(input) };
  if (input.name && input.type !== "password") keepDraft(key, edit.value === drawnValue(input) ? others : { ...others, [input.name]: edit });
}

/**
 * What is typed is kept under `key` until it is sent, also across a reload. `action` is given the values by name, and
 * the edited fields alone, each as its `value` and the `base` that it was edited from.
 */
export function form(key, action, attributes, ...children) {
  const submit = attempt(async ({ currentTarget: node }) => {
    const sent = Object.fromEntries(fieldsOf(node).map((input) => [input.name, input.value]));
    const answer = await action(sent, drafts.get(key) ?? {});
    const typedSince = fieldsOf(node).filter((input) => input.value !== sent[input.name]);
    for (const input of fieldsOf(node).filter((one) => !typedSince.includes(one))) {
      // A field that was drawn empty is emptied. An edited text stays, until the saved one is drawn in its place.
      if (input.options || !drawnValue(input)) input.value = drawnValue(input);
      else input.defaultValue = input.value;
    }
    keepDraft(key, {});
    for (const target of typedSince) noteTyping({ currentTarget: node, target });
    return answer;
  });
  const node = h("form", {
    ...attributes,
    "data-key": key,
    oninput: (event) => (noteTyping(event), attributes.oninput?.(event)),
    onsubmit: (event) => (event.preventDefault(), submit(event)),
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.preventDefault(), event.currentTarget.requestSubmit();
    },
  }, children);
  for (const input of fieldsOf(node)) input.value = drafts.get(key)?.[input.name]?.value ?? input.value;
  return node;
}

export const draftValue = (key, name) => drafts.get(key)?.[name]?.value;

/** Save and Cancel, for a form that `close` takes away. */
export const saveOrCancel = (key, close, label = "Save") =>
  h("div", { class: "row" }, h("button", { class: "primary" }, label), button("Cancel", () => (dropDrafts(key), close())));

export function chooseFiles(action, attributes) {
  const input = h("input", { type: "file", ...attributes, onchange: attempt(() => action([...input.files])) });
  input.click();
}

export const closeDialog = () => dialog.close();

export function openDialog(title, ...content) {
  const close = h("button", { class: "quiet", "aria-label": "Close", onclick: closeDialog }, "✕");
  const top = h("div", { class: "heading" }, h("h2", { id: "dialog-title" }, title), close);
  // Whatever is outside a dialog cannot be pressed, so the notices come along.
  fill(dialog, h("div", { class: "stack", "data-key": title }, top, content), byId("notices"));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("[data-focus]")?.focus();
}

dialog.onclose = () => dialog.open || (document.body.append(byId("notices")), fill(dialog));
ignoreSecondClicks();
