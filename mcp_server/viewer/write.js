// Writing a note from any view, and settling what it replaces.

import { button, closeDialog, form, notice, openDialog } from "./actions.js";
import { change, get, memoryPath, post } from "./api.js";
import { cards, link } from "./cards.js";
import { field, h, hint, select } from "./dom.js";
import { current } from "./view.js";

const KINDS = [["", "a note"], ["task", "a task"], ["rule", "a rule"], ["decision", "a decision"]];

export async function replace(note, old) {
  // Without its project, a project's rule would come to hold everywhere.
  if (old.project && !note.project) await change(note.id, { project: old.project });
  await post("/api/links", { from_id: note.id, relation: "supersedes", to_id: old.id });
  notice("Replaced. The old one stays in the memory, marked so.");
}

function offerToReplace(note, earlier) {
  async function replaceOne(old) {
    await replace(note, old);
    const left = earlier.filter((other) => other !== old);
    if (left.length) offerToReplace(note, left);
    else closeDialog();
  }
  openDialog("Saved. Does it replace this?",
    h("blockquote", { class: "gist", dir: "auto" }, note.description),
    hint("You noted this earlier, and it seems to be on the same subject:"),
    cards(earlier, { beside: (old) => button("Replace", () => replaceOne(old)) }),
    h("div", { class: "row" }, button(earlier.length > 1 ? "Keep them all" : "Keep both", closeDialog, { "data-focus": true })));
}

/** The form is free again as soon as the note is stored. Comparing it can take seconds, or fail. */
export async function saveNote(fields) {
  const given = Object.entries(fields).filter(([, value]) => value?.trim());
  const note = Object.fromEntries(given.map(([name, value]) => [name, value.trim()]));
  [note.id] = (await post("/api/memories", note)).ids;
  closeDialog();
  notice("Saved.", { offer: link("memory", { id: note.id }, "Open", { class: "button" }) });
  if (note.kind === "task") return;
  get(memoryPath(note.id, "earlier")).then(({ results }) => {
    if (!results.length) return;
    const offer = () => offerToReplace(note, results);
    const isTyping = document.querySelector("dialog[open]") || document.activeElement.matches("input, textarea") && document.activeElement.value;
    if (isTyping) notice("That note may replace an earlier one.", { stays: true, offer: button("Compare", offer) });
    else offer();
  }, () => {});
}

export function write() {
  const { name, given } = current();
  const project = name === "projects" ? given.name : given.project;
  openDialog("Write a note", form("write", saveNote, { class: "stack" },
    h("textarea", { name: "description", rows: 5, required: true, dir: "auto", "aria-label": "Note", placeholder: "The spare key is under the blue pot", "data-focus": true }),
    h("div", { class: "filters" },
      field("It is", select({ name: "kind" }, KINDS)),
      field("Project", h("input", { name: "project", value: project, placeholder: "none" })),
      field("Tags", h("input", { name: "tags", placeholder: "home, keys" }))),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Save"))));
}
