// One memory in a list or a gallery.

import { address, memoryPath } from "./api.js";
import { h, markFailed } from "./dom.js";
import { icon } from "./icons.js";

/** The passage that each hit matched by, for the page that shows it in full. */
export const passages = new Map();

export const hasPicture = (record) => ["image", "video"].includes(record.type) && Boolean(record.has_file ?? record.asset_path);
export const isPdf = (record) => record.is_pdf ?? Boolean(record.asset_path?.endsWith(".pdf"));
export const gist = (record) =>
  record.snippet || record.description?.slice(0, 200) || record.filename || (hasPicture(record) ? "A picture" : record.type);
export const dateOf = (record) => record.local_time.slice(4, -6);
export const link = (view, parameters, text, attributes) => text && h("a", { href: address(view, parameters), ...attributes }, text);

/** Its key changes when the file has been read, so that one which was not ready is asked for again. */
export const thumbnail = (record) => (hasPicture(record) || (isPdf(record) && record.embedded && !record.problem))
  && h("img", { src: memoryPath(record.id, "thumbnail"), alt: "", loading: "lazy", "data-key": `${record.embedded}`, onerror: markFailed });

/** A link to the memory, or while the owner selects, a label for its tick box. */
function opener(record, { q, selected, current }, className, ...children) {
  if (selected) {
    const onchange = ({ target }) => selected.set(record.id, target.checked);
    return h("label", { class: className }, h("input", { type: "checkbox", checked: selected.has(record.id), onchange }), children);
  }
  if (q) passages.set(record.id, record.snippet);
  const page = isPdf(record) ? record.where?.match(/\d+/)?.[0] : null;
  const href = address("memory", { id: record.id, q, t: record.seconds, page, box: record.box });
  return h("a", { class: className, href, "aria-current": current }, children);
}

/** The latest on its subject. The memory's own page has the others. */
function laterWord({ later: ids, later_snippets: [later] = [] }) {
  const about = later && [`Later, ${dateOf(later)}`, later.source === "heard" && "heard in the room", ids.length > 1 && `the last of ${ids.length}`];
  return later && link("memory", { id: ids[0] }, [h("strong", {}, `${about.filter(Boolean).join(", ")}: `), later.snippet], { class: "later gist" });
}

export function card(record, options = {}) {
  const about = [
    record.kind ? `${record.kind}${record.done ? ", done" : ""}` : record.speaker ?? record.type,
    record.count > 1 && `${record.count} alike`,
    record.filename !== gist(record) && record.filename,
    record.where,
    record.project,
    record.place,
    record.pinned && "pinned",
    record.source === "heard" && "heard in the room",
    record.simulated && "simulated",
    record.superseded_by && "replaced",
  ];
  return h("li", { "data-key": record.id },
    opener(record, options, record.superseded_by ? "card replaced" : "card",
      icon(record.type),
      h("span", { class: "words" },
        h("span", { class: "gist", dir: "auto" }, gist(record)),
        h("span", { class: "about" },
          h("time", { datetime: record.timestamp }, record.local_time.slice(options.dated === false ? -5 : 4)),
          ` · ${about.filter(Boolean).join(" · ")}`,
          record.tags.filter((tag) => tag !== record.kind).slice(0, 4).map((tag) => h("span", { class: "tag" }, tag)))),
      thumbnail(record)),
    options.beside?.(record) ?? (!options.selected && laterWord(record)));
}

export const tile = (record, options = {}) =>
  h("li", { "data-key": record.id }, opener(record, options, "tile",
    h("span", { class: "print" }, thumbnail(record)),
    h("span", { class: "gist", dir: "auto" }, gist(record)),
    h("time", { class: "about", datetime: record.timestamp }, record.local_time.slice(4))));

export const cards = (records, options) =>
  h("ul", { class: options?.beside ? "cards with-buttons" : "cards" }, records.map((record) => card(record, options)));
export const gallery = (records, options) => h("ul", { class: "gallery" }, records.map((record) => tile(record, options)));
