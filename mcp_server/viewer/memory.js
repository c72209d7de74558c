// One memory in full, with what surrounds it.

import { address, get, memoryPath, post } from "./api.js";
import { card, hasPicture, icon, passages } from "./cards.js";
import { button, facts, field, fill, form, h, hint, moment, notice, section } from "./dom.js";
import { links } from "./links.js";

const SHOWN_CHARACTERS = 30_000;
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** What to mark: the passage that the search showed, or else the words that were asked for. */
function sought(text, record, q) {
  if (!q) return null;
  const passage = passages.get(record.id)?.replace(/^…|…$/g, "").trim();
  if (passage && passage.length < text.trim().length) {
    const pattern = new RegExp(passage.split(/\s+/).map(escaped).join("\\s+"), "g");
    if (text.search(pattern) >= 0) return pattern;
  }
  const words = q.match(/[\p{L}\p{N}]{3,}/gu);
  return words && new RegExp(`(?<![\\p{L}\\p{N}])(?:${words.join("|")})`, "giu");
}

function marked(text, pattern) {
  const pieces = [];
  let at = 0;
  for (const found of pattern ? text.matchAll(pattern) : []) {
    pieces.push(text.slice(at, found.index), h("mark", {}, found[0]));
    at = found.index + found[0].length;
  }
  return [...pieces, text.slice(at)];
}

function prose(text, record, q) {
  const pattern = sought(text, record, q);
  const node = h("div", { class: "prose", dir: "auto" });
  if (text.length <= SHOWN_CHARACTERS) return fill(node, marked(text, pattern));
  const start = Math.max(0, (pattern ? text.search(pattern) : 0) - 2000);
  const all = button(`Show all ${text.length.toLocaleString("en")} characters`, () => fill(node, marked(text, pattern)), { class: "wide" });
  return fill(node, start && "…", marked(text.slice(start, start + SHOWN_CHARACTERS), pattern), "…", all);
}

function media(record, seconds) {
  if (!record.asset_path) return null;
  const failed = ({ target }) => target.replaceWith(hint("This cannot be shown here, or not yet. Download it to open it."));
  if (["audio", "video"].includes(record.type)) {
    const src = `${memoryPath(record.id, "asset")}#t=${Number(seconds) || 0}`;
    return h(record.type, { class: "media", src, controls: true, preload: "metadata", onerror: failed });
  }
  return hasPicture(record) && h("img", { class: "media", src: memoryPath(record.id, "picture"), alt: "The picture", onerror: failed });
}

function editor(record, redraw) {
  const before = { description: record.description, tags: record.tags.join(", "), project: record.project ?? "", place: record.place ?? "" };
  // Only what was changed is sent, so that an unedited description stays marked as generated.
  const save = async (_, node) => {
    const changed = Object.keys(before).map((name) => node.elements[name]).filter((input) => input.value !== input.defaultValue);
    if (changed.length) await post(memoryPath(record.id), Object.fromEntries(changed.map((input) => [input.name, input.value || null])), "PATCH");
    await redraw();
  };
  return form(save, { class: "stack", hidden: true },
    field("Description", h("textarea", { name: "description", rows: 5 }, before.description)),
    field("Tags, with commas between", h("input", { name: "tags", value: before.tags })),
    h("div", { class: "row" },
      field("Project", h("input", { name: "project", value: before.project })),
      field("Place", h("input", { name: "place", value: before.place }))),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Save"), button("Cancel", redraw)));
}

async function forget(record) {
  if (!confirm(`Forget this ${record.type} for good? It cannot be brought back.`)) return;
  await post(memoryPath(record.id), {}, "DELETE");
  passages.delete(record.id);
  notice("Forgotten.");
  location.replace(address("stream"));
}

const DATE_ORIGINS = {
  given: "whoever stored or corrected it",
  metadata: "the file's own metadata",
  sidecar: "a sidecar file",
  name: "the file's name",
  modified: "the file's modification time",
  stored: "when it was stored; the file gives none",
};

function particulars(record) {
  const link = (view, parameters, text) => text && h("a", { href: address(view, parameters) }, text);
  const position = record.lat != null && `${record.lat.toFixed(5)},${record.lon.toFixed(5)}`;
  return facts([
    ["Id", h("code", {}, record.id)],
    ["Source", [record.source, record.source_detail, record.simulated && "simulated"].filter(Boolean).join(" · ")],
    ["File", record.original_path ?? record.filename],
    ["Place", link("search", { near: position || record.place }, [record.place, position].filter(Boolean).join(" · "))],
    ["Project", link("projects", { name: record.project }, record.project)],
    ["Conversation", link("search", { session: record.session }, record.session)],
    ["Date from", DATE_ORIGINS[record.date_from]],
    ["Stored", moment(record.stored_at)],
    ["Generated", record.generated.join(" and ")],
    ["Superseded by", link("memory", { id: record.superseded_by }, record.superseded_by)],
    ["Time", record.time_uncertain && "uncertain: the clock was not set"],
    ["Problem", record.problem],
  ]);
}

export async function memory({ given, signal, redraw }) {
  const [trace, around] = await Promise.all([
    get("/api/trace", { from_id: given.id }, signal),
    get("/api/timeline", { id: given.id, limit: 7 }, signal),
  ]);
  const [record] = trace.records;
  const editing = editor(record, redraw);
  return [
    h("div", { class: "heading" }, h("h1", { class: "kind" }, icon(record.type), record.type), h("time", { class: "hint" }, record.local_time)),
    h("article", { class: "panel stack" },
      media(record, given.t),
      record.description && prose(record.description, record, given.q),
      record.tags.length && h("p", {}, record.tags.map((tag) => h("a", { class: "tag", href: address("search", { tags: tag }) }, tag))),
      h("div", { class: "row wrap" },
        button("Edit", () => ((editing.hidden = false), editing.elements.description.focus())),
        button(record.pinned ? "Unpin" : "Pin", () => post(memoryPath(record.id), { pinned: !record.pinned }, "PATCH").then(redraw)),
        h("a", { class: "button", href: address("search", { like: record.id }) }, "More like this"),
        h("a", { class: "button", href: memoryPath(record.id, record.asset_path && "asset"), download: record.asset_path ? record.filename ?? record.asset_path.split("/").pop() : `${record.id}.json` }, "Download"),
        button("Forget", () => forget(record), { class: "danger" })),
      editing,
      particulars(record)),
    record.extracted_text && section("Its text", prose(record.extracted_text, record, given.q)),
    links(trace, signal, redraw),
    h("h2", { class: "day" }, "Around it in time"),
    h("ul", { class: "cards" }, around.results.map((entry) => card(entry, { current: entry.id === record.id }))),
  ];
}
