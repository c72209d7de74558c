// Projects: their conversations, working memory and pinned memories, and what Claude is told at its next start.

import { address, get, post } from "./api.js";
import { cards } from "./cards.js";
import { counted, empty, field, fill, form, h, hint, moment, notice, section } from "./dom.js";

function workingMemory(pad, title, onSaved) {
  const text = h("textarea", { name: "replace", rows: 8, class: "code", "aria-label": title }, pad.text);
  // With `base`, what Claude appends meanwhile is kept.
  const save = async (values) => {
    pad = await post("/api/notes", { ...values, replace: text.value, project: pad.project, base: pad.text });
    text.value = pad.text;
    notice("Saved.");
    await onSaved?.();
  };
  return section(title, form(save, { class: "stack" },
    text,
    h("div", { class: "row" },
      pad.project !== "global" && field("Status", h("input", { name: "status", value: pad.status, placeholder: "active", maxlength: 200 })),
      h("button", { class: "primary" }, "Save"))));
}

async function overview(signal) {
  const [{ projects: all }, pad] = await Promise.all([get("/api/projects", {}, signal), get("/api/notes", {}, signal)]);
  return [
    h("h1", {}, "Projects"),
    all.length ? h("ul", { class: "cards" }, all.map(({ name, status, conversations, last_active }) =>
      h("li", {}, h("a", { class: "card", href: address("projects", { name }) },
        h("span", { class: "words" },
          h("strong", { class: "gist" }, name),
          h("span", { class: "about" }, `${counted(conversations, "conversation")} · ${moment(last_active)}`)),
        h("span", { class: "tag" }, status)))))
      : empty("No project yet. Run ", h("code", {}, "engram connect"), ", and each folder in which you talk to Claude Code becomes one."),
    workingMemory(pad, "Working memory for every project"),
  ];
}

const conversation = (project) => ({ session, started, messages, summary, summary_id }) =>
  h("li", {}, h("div", { class: "stack" },
    h("p", {},
      h("a", { href: address("search", { session, project }) }, `${moment(started)} · ${counted(messages, "message")}`),
      summary_id && [" · ", h("a", { href: address("memory", { id: summary_id }) }, "summary")]),
    summary ? h("div", { class: "prose" }, summary) : hint("Not summarised yet.")));

export async function projects({ given: { name }, signal }) {
  if (!name) return overview(signal);
  const [project, pad, pinned] = await Promise.all([
    get("/api/projects", { project: name }, signal),
    get("/api/notes", { project: name }, signal),
    get("/api/stream", { pinned: true, limit: 1000 }, signal),
  ]);
  const anchors = pinned.results.filter((anchor) => [null, "global", name].includes(anchor.project) && !anchor.superseded_by);
  const briefing = h("pre", { class: "prose code" });
  const preview = async () => {
    const arrival = { session: "preview", project: { key: project.key ?? name, name }, preview: true };
    fill(briefing, (await post("/api/conversations/context", arrival)).context);
  };
  await preview();
  return [
    h("div", { class: "heading" }, h("h1", {}, name), h("a", { href: address("search", { project: name }) }, "Search this project")),
    workingMemory(pad, "Working memory", preview),
    section("Anchors", anchors.length ? cards(anchors) : hint("Pin a memory, and Claude is given it at every start.")),
    section("What Claude is given at its next start", briefing),
    section("Conversations", project.latest.length ? h("ul", { class: "lines" }, project.latest.map(conversation(name))) : hint("None yet.")),
  ];
}
