// One memory in a list or a gallery.

import { address, memoryPath } from "./api.js";
import { h, svg } from "./dom.js";

const PAGE = "M6 3h8l4 4v14H6ZM9 12h6M9 16h6";
const ICONS = {
  image: "M4 5h16v14H4Zm0 11 5-5 7 8m-2-3 2-2 4 4",
  video: "M3 6h12v12H3Zm12 4 6-3v10l-6-3",
  audio: "M4 10v4m4-7v10m4-13v16m4-12v8m4-5v2",
  note: "m4 20 1-5L16 4l4 4L9 19Zm10-14 4 4",
  message: "M4 5h16v11h-9l-4 4v-4H4Z",
  observation: "M2 12q10-13 20 0-10 13-20 0Zm10-2a2 2 0 1 0 .01 0",
  summary: "M5 6h14M5 12h14M5 18h8",
  touch: "M12 20C-2 11 6 0 12 8c6-8 14 3 0 12Z",
  climate: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0Z",
  speech: "M4 9h4l5-4v14l-5-4H4Zm13 0q3 3 0 6",
  mood: "M12 3a9 9 0 1 0 .01 0M8 14q4 4 8 0M9 9v1m6-1v1",
  reminder: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4Zm6 3h4",
};

/** The passage that each hit matched by, for the page that shows it in full. */
export const passages = new Map();

export const hasPicture = (record) => ["image", "video"].includes(record.type) && Boolean(record.has_file ?? record.asset_path);
export const gist = (record) =>
  record.snippet || record.description?.slice(0, 200) || record.filename || (hasPicture(record) ? "A picture" : record.type);
export const icon = (type) =>
  h("span", { class: `icon ${type}` }, svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[type] ?? PAGE })));

function thumbnail(record) {
  const picture = h("img", { src: memoryPath(record.id, "thumbnail"), alt: "", loading: "lazy" });
  picture.onerror = () => picture.remove();
  return picture;
}

function target(record, q) {
  if (q) passages.set(record.id, record.snippet);
  return address("memory", { id: record.id, q, t: record.seconds });
}

export function card(record, { q, dated = true, current = false } = {}) {
  const about = [
    record.speaker ?? record.type,
    record.count > 1 && `${record.count} alike`,
    record.filename !== gist(record) && record.filename,
    record.where,
    record.project,
    record.place,
    record.pinned && "pinned",
    record.source === "heard" && "heard in the room",
    record.simulated && "simulated",
    record.superseded_by ? "superseded" : record.later?.length && "has a later word",
  ];
  return h("li", {}, h("a", { class: "card", href: target(record, q), "aria-current": current && "true" },
    icon(record.type),
    h("span", { class: "words" },
      h("span", { class: "gist", dir: "auto" }, gist(record)),
      h("span", { class: "about" },
        h("time", { datetime: record.timestamp }, dated ? record.local_time.slice(4) : record.local_time.slice(-5)),
        ` · ${about.filter(Boolean).join(" · ")}`,
        record.tags.slice(0, 4).map((tag) => h("span", { class: "tag" }, tag)))),
    hasPicture(record) && thumbnail(record)));
}

export const tile = (record, { q } = {}) =>
  h("li", {}, h("a", { class: "tile", href: target(record, q) },
    h("span", { class: "print" }, thumbnail(record)),
    h("span", { class: "gist", dir: "auto" }, gist(record)),
    h("time", { class: "about", datetime: record.timestamp }, record.local_time.slice(4))));

export const cards = (records, options) => h("ul", { class: "cards" }, records.map((record) => card(record, options)));
