// Projects. A project's page is its briefing: where things stand, to read and to keep true.

import { form, notice } from "./actions.js";
import { cached, get, post, send } from "./api.js";
import { cards, link } from "./cards.js";
import { summary } from "./conversation.js";
import { counted, empty, field, h, heading, hint, moment, section } from "./dom.js";
import { statements } from "./statements.js";

/** The owner's lines, less those that Claude has removed meanwhile, and then those that Claude has added. */
function merged({ value, base }, present) {
  const [mine, before, theirs] = [value, base, present].map((text) => text.split(/\r?\n/));
  const kept = mine.filter((line) => !line.trim() || !before.includes(line) || theirs.includes(line));
  return [...kept, ...theirs.filter((line) => !before.includes(line) && !mine.includes(line))].join("\n");
}

function workingMemory({ project, text, status }) {
  async function save(_, edits) {
    const present = await get("/api/notes", { project });
    const replacement = edits.text && { replace: merged(edits.text, present.text), base: present.text };
    await post("/api/notes", { project, status: edits.status?.value, ...replacement });
    notice(edits.text && edits.text.base !== present.text ? "Saved, together with what changed meanwhile." : "Saved.");
  }
  return section("Working memory", form(`working memory of ${project}`, save, { class: "stack" },
    h("textarea", { name: "text", rows: 6, class: "code", "aria-label": "Working memory" }, text),
    h("div", { class: "row" },
      project !== "global" && field("Status", h("input", { name: "status", value: status, placeholder: "active", maxlength: 200 })),
      h("button", { class: "primary" }, "Save"))));
}

const row = (key, view, parameters, title, about, ...beside) =>
  h("li", { "data-key": key }, link(view, parameters, [
    h("span", { class: "words" }, h("span", { class: "gist", dir: "auto" }, title), h("span", { class: "about" }, about)), beside,
  ], { class: "card" }));

async function overview(view) {
  const [{ projects: all }, pad, standing] = await Promise.all([view.load("/api/projects"), view.load("/api/notes"), statements(null, view)]);
  return [
    heading("Projects"),
    all.length ? h("ul", { class: "cards" }, all.map(({ name, status, conversations, last_active }) =>
      row(name, "projects", { name }, h("strong", {}, name), `${counted(conversations, "conversation")} · ${moment(last_active)}`, h("span", { class: "tag" }, status))))
      : empty("No project yet. Run ", h("code", {}, "engram connect"), ", and each folder in which you talk to Claude Code becomes one."),
    h("h2", { class: "day" }, "For every project"),
    standing,
    workingMemory(pad),
  ];
}

const conversationRow = ({ session, started, messages, summary: text }) =>
  row(session, "conversation", { session }, text?.split("\n")[0] ?? "Not summarised yet", `${moment(started)} · ${counted(messages, "message")}`);

export async function projects(view) {
  const { given: { name }, load } = view;
  if (!name) return overview(view);
  const [project, pad, pinned, standing] = await Promise.all([
    load("/api/projects", { project: name }),
    load("/api/notes", { project: name }),
    load("/api/stream", { pinned: true, limit: 1000 }),
    statements(name, view),
  ]);
  const arrival = { session: "preview", project: { key: project.key ?? name, name }, preview: true };
  const { context } = await cached("briefing", () => send("/api/conversations/context", arrival));
  const pins = pinned.results.filter((pin) => [null, "global", name].includes(pin.project) && !pin.superseded_by);
  const last = project.latest.find(({ substantial }) => substantial) ?? project.latest[0];
  return [
    heading(name, h("span", { class: "tag" }, project.status), link("search", { project: name }, "Search in it", { class: "button" })),
    last && section("Where we left off",
      last.summary && summary(last.summary),
      hint(`${moment(last.last_active)} · `, link("conversation", { session: last.session }, "Read the conversation"))),
    standing,
    section("Pinned", pins.length ? cards(pins) : hint("Pin a memory, and Claude is given it at every start.")),
    workingMemory(pad),
    h("details", { class: "panel" }, h("summary", {}, "What Claude is given at its next start"), h("pre", { class: "prose code" }, context)),
    last && [h("h2", { class: "day" }, "Conversations"), h("ul", { class: "cards" }, project.latest.map(conversationRow))],
  ];
}
