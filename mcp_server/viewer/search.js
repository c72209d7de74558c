// Search as you type. Every choice is in the address.

import { button } from "./actions.js";
import { address, memoryPath } from "./api.js";
import { cards, gallery, gist, hasPicture, link } from "./cards.js";
import { clipped, counted, empty, field, h, heading, hint, select } from "./dom.js";
import { loadPages, MAX_LIMIT, moreButton, PAGE, selection } from "./lists.js";
import { state } from "./live.js";
import { current, go } from "./view.js";

const TYPING_MS = 250;
export const ANY_FILE = "image,video,audio,document,file";
let typing;

const filterTable = () => ({
  type: { label: "Type", options: [["", "any"], [ANY_FILE, "any file"], ...state.choices.types] },
  source: { label: "Source", options: [["", "any"], ...state.choices.sources] },
  from: { label: "From", placeholder: "last week" },
  to: { label: "To", placeholder: "2026-03-14" },
  by: { label: "Dated by", options: [["", "when it happened"], ["stored", "when it was added"]] },
  tags: { label: "Tags" },
  project: { label: "Project" },
  near: { label: "Near", placeholder: "a place, or LAT,LON" },
  session: { label: "Conversation" },
  pinned: { label: "Pinned", options: [["", "any"], ["true", "only pinned"], ["false", "not pinned"]] },
  order: { label: "Order", options: [["", "best first"], ["newest", "newest first"]] },
});

/** One step of Back undoes one search, not one letter. A search ends when the owner stops adding to its words. */
function changed(input) {
  if (current()?.name !== "search" || !input.isConnected) return;
  const { given, ui } = current();
  ui.typed = null;
  const values = Object.fromEntries(new FormData(input.form));
  const [before, now] = [given[input.name] ?? "", input.value];
  const goesOn = ui.typedIn === input.name && (now.startsWith(before) || ui.isDeleting);
  const next = { typedIn: input.options ? null : input.name, isDeleting: before.startsWith(now) };
  if (Object.entries(values).every(([name, value]) => value === (given[name] ?? ""))) return;
  go(address("search", { ...values, like: values.q.trim() ? null : given.like }), { replace: goesOn || !Object.keys(given).length, ui: next });
}

function controls(given, ui) {
  const shown = { ...given, ...ui.typed };
  const table = Object.entries(filterTable());
  const withChange = (changes) => go(address("search", { ...shown, ...changes }));
  const chips = table.filter(([name]) => given[name]).map(([name, { label, options }]) => {
    const value = options?.find((option) => option[0] === given[name])?.[1] ?? given[name].replace(/T(\d\d:\d\d).*/, " $1");
    const text = `${label}: ${clipped(value, 30)}`;
    return button(`${text} ✕`, () => withChange({ [name]: null }), { class: "chip", "data-key": name, "aria-label": `Remove ${text}` });
  });
  return h("form", {
    role: "search",
    oninput({ target }) {
      current().ui.typed = { ...current().ui.typed, [target.name]: target.value };
      clearTimeout(typing);
      typing = setTimeout(changed, TYPING_MS, target);
    },
    onkeydown(event) {
      if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
      event.preventDefault();
      clearTimeout(typing);
      changed(event.target);
      current().ui.typedIn = null;
    },
  },
  h("div", { class: "row" },
    h("input", { type: "search", name: "q", value: shown.q, "aria-label": "Search", placeholder: "The spare key, a mug, last Tuesday…", autocomplete: "off", "data-focus": !Object.keys(given).length }),
    button("Pictures", () => withChange({ type: given.type === "image" ? null : "image" }), { "aria-pressed": given.type === "image" })),
  h("details", {},
    h("summary", {}, "Filters"),
    h("div", { class: "filters" }, table.map(([name, { label, options, placeholder }]) =>
      field(label, options ? select({ name }, options, shown[name]) : h("input", { name, placeholder, value: shown[name] }))))),
  chips.length && h("div", { class: "chips" }, chips));
}

function group(hits, options) {
  const [pictures, others] = [hits.filter(hasPicture), hits.filter((hit) => !hasPicture(hit))];
  const lists = [pictures.length && gallery(pictures, options), others.length && cards(others, options)];
  return hits[0] === pictures[0] ? lists : lists.reverse();
}

export async function search({ given, ui, load, meanwhile }) {
  const { q = "", like, pinned, order, ...filter } = given;
  const page = (tally, toggle, ...results) =>
    [heading("Search", toggle), controls(given, ui), h("p", { class: "hint", role: "status" }, tally), results];
  meanwhile(page("Searching…"));
  const isRanked = Boolean(q.trim() || like);
  const limit = (isRanked || given.by) && Math.min(PAGE * 3 ** ((ui.pages ?? 1) - 1), MAX_LIMIT);
  let answer, example;
  try {
    answer = await (limit ? load("/api/stream", { ...given, limit }) : loadPages(load, given, ui.pages));
    example = like && (await load(memoryPath(like)));
  } catch (error) {
    if (error.offline) throw error;
    return page(error.message);
  }
  // Likeness has no line between good and weak.
  const [strong, weak] = [false, true].map((isWeak) => answer.results.filter((hit) => isWeak === (!like && hit.match === "weak")));
  const more = answer.before || (strong.length === limit && limit < MAX_LIMIT);
  const { from: since, to: until, by, ...others } = filter;
  const isAFilter = !isRanked && !pinned && (since || until || Object.keys(others).length);
  const { toggle, bar, selected } = selection(ui, answer.results, {
    all: strong,
    filter: isAFilter && { ...others, since, until, by },
    onAll: () => more && isRanked && !like && (ui.pages = 4),
  });
  const tally = [
    like ? ["The most like ", link("memory", { id: like }, clipped(gist(example), 60)), " come first."]
      : `${counted(strong.length, ...(isRanked ? ["good match", "good matches"] : ["memory", "memories"]))}${more ? " so far" : ""}.`,
    answer.notes.map((note) => ` ${note.replace(/, in \w+_[\w-]+\.$/, ".")}`),
    answer.unindexed && ` ${counted(answer.unindexed, "memory", "memories")} still being indexed.`,
  ];
  return page(tally, toggle,
    h("div", { class: "results" },
      h("div", { class: "strong" }, group(strong, { q, selected })),
      !answer.results.length && empty("Nothing matches. Try other words, or fewer filters."),
      more && moreButton("More", ui),
      weak.length && h("details", { class: "weak", open: !strong.length, "data-key": `${!strong.length}` },
        h("summary", {}, counted(weak.length, "weak match", "weak matches")),
        hint("The nearest there is, but probably not what you asked for."),
        group(weak, { q, selected }))),
    bar);
}
