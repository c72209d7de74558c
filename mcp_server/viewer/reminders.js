// Reminders and watches: to set and cancel, and what fired lately.

import { button, draftValue, form, notice, undoable } from "./actions.js";
import { post } from "./api.js";
import { cards } from "./cards.js";
import { clipped, field, h, heading, hint, section, select } from "./dom.js";
import { redraw } from "./view.js";

const TRIGGERS = {
  at: ["Once", "in 20 minutes"],
  every: ["Every", "weekdays at 9"],
  when_seen: ["When it sees", "a cat on the desk"],
  when_climate: ["When the room is", "temperature > 28"],
  when_touched: ["At the next touch", ""],
};
const LATELY = 10;
const COOLING_MS = 30000;

async function cancel({ id, text }) {
  await post("/api/reminders", { cancel: id });
  undoable(`Cancelled “${clipped(text, 60)}”.`, () => post("/api/reminders/restore", { id }));
}

async function add({ text, kind, rule }) {
  const answer = await post("/api/reminders", { text, [kind]: kind === "when_touched" || rule });
  notice(`Set: ${answer.set.when}.`);
  return answer;
}

const standing = (reminder) => h("li", { "data-key": reminder.id },
  h("span", { class: "words" },
    h("span", { dir: "auto" }, reminder.text),
    h("span", { class: "about" }, reminder.when, reminder.source === "heard" && " · heard in the room"),
    reminder.resting && h("span", { class: "resting" }, reminder.resting)),
  button("Cancel", () => cancel(reminder), { "aria-label": `Cancel: ${reminder.text}` }));

export async function reminders({ load, staleAfter }) {
  const [{ reminders: all }, { results }] = await Promise.all([load("/api/reminders"), load("/api/stream", { type: "reminder", limit: 100 })]);
  if (all.some(({ resting }) => resting)) staleAfter(COOLING_MS);
  const fired = results.filter((record) => record.fired).slice(0, LATELY);
  const kind = draftValue("reminder", "kind") ?? "at";
  return [
    heading("Reminders"),
    section("A new one", form("reminder", add, { class: "stack", onchange: redraw },
      field("What to say", h("input", { name: "text", required: true, maxlength: 1000, autocomplete: "off" })),
      h("div", { class: "row wrap" },
        field("Trigger", select({ name: "kind" }, Object.entries(TRIGGERS).map(([name, [label]]) => [name, label]))),
        field("When", h("input", { name: "rule", required: true, autocomplete: "off", placeholder: TRIGGERS[kind][1], disabled: kind === "when_touched" })),
        h("button", { class: "primary" }, "Set")))),
    section("Standing", all.length ? h("ul", { class: "lines" }, all.map(standing))
      : hint("None is set. The body announces them even when Claude is not running.")),
    fired.length && [
      h("h2", { class: "day" }, "Fired lately"),
      cards(fired.map((record) => ({ ...record, snippet: record.snippet.replace(/^Reminder: /, "") }))),
    ],
  ];
}
