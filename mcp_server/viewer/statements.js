// A project's tasks, rules and decisions: to add, tick off, correct, replace and retire.

import { attempt, button, form, hasDraft, saveOrCancel, undoable } from "./actions.js";
import { change, post } from "./api.js";
import { dateOf, link } from "./cards.js";
import { clipped, field, h, section } from "./dom.js";
import { saveNote } from "./write.js";

const TITLES = { task: "Open tasks", rule: "Rules", decision: "Decisions" };
const SET_BY = { owner: "you", claude: "Claude", model: "a summarising model" };
const FIRST_SHOWN = 8;
const EDITS = {
  Correct: { label: "Mend its wording", start: (record) => record.description, save: (record, description) => change(record.id, { description }) },
  Replace: {
    label: "What holds now? The old one stays in the memory, marked as replaced",
    start: () => "",
    save: (record, description) => post("/api/memories", { description, replaces: [record.id] }),
  },
};

function editor(record, name, ui) {
  const [{ label, start, save }, key] = [EDITS[name], `${name} ${record.id}`];
  const close = () => (ui.editing = null);
  return (ui.editing === key || hasDraft(key)) && form(key, ({ description }) => save(record, description).then(close), { class: "stack" },
    field(label, h("textarea", { name: "description", rows: 2, required: true, dir: "auto", "data-focus": ui.editing === key }, start(record))),
    saveOrCancel(key, close));
}

async function retire(record) {
  await change(record.id, { kind: null });
  undoable(`Retired “${clipped(record.description, 60)}”. It stays in the memory.`, () => change(record.id, { kind: record.kind }));
}

/** A ticked task stays in the list for this visit, so that it can be unticked. */
function tickBox(record, ui) {
  async function tick({ target }) {
    const done = target.checked;
    ui.ticked.set(record.id, done);
    await change(record.id, { done }).catch((error) => (ui.ticked.set(record.id, !done), Promise.reject(error)));
  }
  return h("input", { type: "checkbox", checked: ui.ticked.get(record.id) ?? record.done, "aria-label": clipped(record.description, 200), onchange: attempt(tick) });
}

function statement(record, project, ui) {
  const isTask = record.kind === "task";
  const edits = isTask ? ["Correct"] : Object.keys(EDITS);
  const act = (name, action) => button(name, action, { class: "quiet small", "aria-label": `${name}: ${clipped(record.description, 60)}` });
  const source = record.session && link("conversation", { session: record.session, at: record.details.source ?? record.id }, "its source");
  return h("li", { class: record.done ? "statement done" : "statement", "data-key": record.id },
    isTask && tickBox(record, ui),
    h("div", { class: "words" },
      link("memory", { id: record.id }, clipped(record.description, 1000), { class: "prose", dir: "auto" }),
      h("div", { class: "beneath" },
        h("span", { class: "about" }, `${dateOf(record)} · by ${SET_BY[record.details.set_by ?? "owner"]}`, project && record.project !== project && " · all projects", source && [" · ", source]),
        !record.done && h("span", {}, edits.map((name) => act(name, () => (ui.editing = `${name} ${record.id}`))), act("Retire", () => retire(record)))),
      edits.map((name) => editor(record, name, ui))));
}

/** Without a project, those that hold in all. */
export async function statements(project, { ui, load }) {
  ui.ticked ??= new Map();
  const { results } = await load("/api/statements", { project: project ?? "global" });
  const closed = [...ui.ticked.keys()].filter((id) => !results.some((record) => record.id === id));
  const done = await Promise.all(closed.map((id) => load(`/api/memories/${id}`).catch(() => ({}))));
  // A ticked task keeps its place, also among others of the same moment.
  const all = [...results, ...done].sort((one, other) => Date.parse(other.timestamp) - Date.parse(one.timestamp) || one.id?.localeCompare(other.id));
  return Object.entries(TITLES).map(([kind, title]) => {
    const records = all.filter((record) => record.kind === kind);
    const shown = ui[`all ${kind}`] ? records : records.slice(0, FIRST_SHOWN);
    return section(title,
      shown.length && h("ul", { class: "lines" }, shown.map((record) => statement(record, project, ui))),
      shown.length < records.length && button(`Show all ${records.length.toLocaleString("en")}`, () => (ui[`all ${kind}`] = true), { class: "wide" }),
      form(`new ${kind} in ${project}`, ({ description }) => saveNote({ description, kind, project }), { class: "row" },
        h("input", { name: "description", required: true, autocomplete: "off", placeholder: `A new ${kind}`, "aria-label": `A new ${kind}` }),
        h("button", { "aria-label": `Add the ${kind}` }, "Add")));
  });
}
