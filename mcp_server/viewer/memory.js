// One memory in full, with what surrounds it.

import { button, form, hasDraft, saveOrCancel } from "./actions.js";
import { address, change, memoryPath } from "./api.js";
import { markedPicture } from "./boxes.js";
import { card, cards, hasPicture, isPdf, link, passages } from "./cards.js";
import { empty, facts, field, h, heading, hint, markFailed, moment, section } from "./dom.js";
import { icon } from "./icons.js";
import { links } from "./links.js";
import { forget } from "./lists.js";
import { pages } from "./pdf.js";
import { replace } from "./write.js";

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

function prose(text, record, { given, ui }) {
  const pattern = sought(text, record, given.q);
  const block = (...children) => h("div", { class: "prose", dir: "auto" }, children);
  if (text.length <= SHOWN_CHARACTERS || ui.showsAll) return block(marked(text, pattern));
  const start = Math.max(0, (pattern ? text.search(pattern) : 0) - 2000);
  return block(start && "…", marked(text.slice(start, start + SHOWN_CHARACTERS), pattern), "…",
    button(`Show all ${text.length.toLocaleString("en")} characters`, () => (ui.showsAll = true), { class: "wide" }));
}

export function player(record, seconds) {
  const src = `${memoryPath(record.id, "asset")}#t=${Number(seconds) || 0}`;
  return [
    h(record.type, { class: "media", src, controls: true, preload: "metadata", onerror: markFailed }),
    h("p", { class: "if-failed hint" }, "This browser cannot play it. Download it to open it."),
  ];
}

function media(record, view) {
  if (!record.asset_path) return null;
  if (isPdf(record)) return pages(record, view);
  if (["audio", "video"].includes(record.type)) return player(record, view.given.t);
  return hasPicture(record) && markedPicture(record, view);
}

function editor(record, key, ui) {
  const close = () => (ui.isEditing = false);
  // Only what was changed is sent, so that an unedited description stays marked as generated.
  async function save(_, edits) {
    const changes = Object.entries(edits).map(([name, { value }]) => [name, value]);
    if (changes.length) await change(record.id, Object.fromEntries(changes));
    close();
  }
  return form(key, save, { class: "stack" },
    field("Description", h("textarea", { name: "description", rows: 5, dir: "auto", "data-focus": ui.isEditing }, record.description)),
    field("Tags, with commas between", h("input", { name: "tags", value: record.tags.join(", ") })),
    h("div", { class: "row" },
      field("Project", h("input", { name: "project", value: record.project })),
      field("Place", h("input", { name: "place", value: record.place }))),
    saveOrCancel(key, close));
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
  const position = record.lat != null && `${record.lat.toFixed(5)},${record.lon.toFixed(5)}`;
  return facts([
    ["Id", h("code", {}, record.id)],
    ["Source", [record.source, record.source_detail, record.simulated && "simulated"].filter(Boolean).join(" · ")],
    ["File", record.original_path ?? record.filename],
    ["Place", link("search", { near: position || record.place }, [record.place, position].filter(Boolean).join(" · "))],
    ["Project", link("projects", { name: record.project }, record.project)],
    ["Picture", link("memory", { id: record.details.picture, box: record.details.box }, record.details.picture && "What it saw")],
    ["Date from", DATE_ORIGINS[record.date_from]],
    ["Stored", moment(record.stored_at)],
    ["Generated", record.generated.join(" and ")],
    ["Time", record.time_uncertain && "uncertain: the clock was not set"],
    ["Problem", record.problem],
  ]);
}

function actions(record, ui) {
  const download = record.asset_path ? record.filename ?? record.asset_path.split("/").pop() : `${record.id}.json`;
  const source = record.type === "observation" && record.details.source;
  const leave = () => (ui.isForgotten = true) && location.replace(address("stream"));
  return h("div", { class: "row wrap" },
    record.session && link("conversation", { session: record.session, at: source || record.id },
      source ? "See its source" : "Read the conversation", { class: "button primary" }),
    button("Edit", () => (ui.isEditing = true)),
    button(record.pinned ? "Unpin" : "Pin", () => change(record.id, { pinned: !record.pinned })),
    link("search", { like: record.id }, "More like this", { class: "button" }),
    h("a", { class: "button", href: memoryPath(record.id, record.asset_path && "asset"), download }, "Download"),
    button("Forget", () => forget({ ids: [record.id] }, { then: leave }), { class: "danger" }));
}

export async function memory(view) {
  const { given: { id }, ui, load } = view;
  if (ui.isForgotten) return [];
  const answers = await Promise.all([
    load("/api/trace", { from_id: id }), load("/api/timeline", { id, limit: 7 }), load(memoryPath(id, "later")),
  ]).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (!answers) return [heading("Memory"), empty("This memory has been forgotten, or never was. ", link("stream", {}, "To the stream"))];
  const [trace, around, later] = answers;
  const [record] = trace.records;
  const key = `edit ${record.id}`;
  const isCurrentNote = record.type === "note" && record.embedded && !record.superseded_by && record.source !== "heard";
  const [shown, earlier] = await Promise.all([media(record, view), isCurrentNote && load(memoryPath(id, "earlier"))]);
  const successors = trace.records.filter((other) => other.id === record.superseded_by);
  const followers = later.results.filter((other) => other.id !== record.superseded_by);
  return [
    h("div", { class: "heading" },
      h("h1", { class: "kind" }, icon(record.type), record.kind ?? (isPdf(record) ? "PDF" : record.type), record.done && ", done"),
      h("time", { class: "hint" }, record.local_time)),
    successors.length && section("Replaced by", cards(successors)),
    h("article", { class: "panel stack" },
      shown,
      record.description && prose(record.description, record, view),
      record.tags.length && h("p", { class: "tags" }, record.tags.map((tag) => link("search", { tags: tag }, tag, { class: "tag" }))),
      !record.embedded && !record.problem && hint("Still being read and indexed…"),
      actions(record, ui),
      (ui.isEditing || hasDraft(key)) && editor(record, key, ui),
      particulars(record)),
    followers.length && section("Later on this subject", cards(followers)),
    earlier?.results?.length && section("It may replace", cards(earlier.results, { beside: (old) => button("Replace", () => replace(record, old)) })),
    record.extracted_text && section("Its text", prose(record.extracted_text, record, view)),
    await links(trace, view),
    h("h2", { class: "day" }, "Around it in time"),
    h("ul", { class: "cards" }, around.results.map((entry) => card(entry, { current: entry.id === record.id }))),
  ];
}
