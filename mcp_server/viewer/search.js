// Search as you type. Every choice is in the address.

import { address, get } from "./api.js";
import { card, hasPicture, tile } from "./cards.js";
import { button, counted, empty, field, fill, h, hint, select } from "./dom.js";
import { state, watch } from "./live.js";

const PAGE = 48;
const MAX_HITS = 1000;
const TYPING_MS = 250;
const TEXT_FILTERS = {
  from: ["From", "last week"], to: ["To", "2026-03-14"], tags: ["Tags"], project: ["Project"],
  near: ["Near", "a place, or LAT,LON"], session: ["Conversation"],
};

function group(hits, q) {
  const [pictures, others] = [hits.filter(hasPicture), hits.filter((hit) => !hasPicture(hit))];
  const lists = [
    pictures.length && h("ul", { class: "gallery" }, pictures.map((hit) => tile(hit, { q }))),
    others.length && h("ul", { class: "cards" }, others.map((hit) => card(hit, { q }))),
  ];
  return hits[0] === pictures[0] ? lists : lists.reverse();
}

function filters(given, { types, sources }) {
  const any = (options) => [["", "any"], ...options];
  return h("details", { open: ["source", "pinned", ...Object.keys(TEXT_FILTERS)].some((name) => given[name]) },
    h("summary", {}, "Filters"),
    h("div", { class: "filters" },
      field("Type", select({ name: "type" }, any(types), given.type)),
      field("Source", select({ name: "source" }, any(sources), given.source)),
      Object.entries(TEXT_FILTERS).map(([name, [label, placeholder]]) =>
        field(label, h("input", { name, placeholder, value: given[name] }))),
      field("Pinned", select({ name: "pinned" }, any([["true", "only pinned"], ["false", "not pinned"]]), given.pinned)),
      field("Order", select({ name: "order" }, [["", "best first"], ["newest", "newest first"]], given.order))));
}

export function search({ given, signal, choices }) {
  const results = h("div", { class: "results" });
  const tally = h("p", { class: "hint", role: "status" }, "Searching…");
  let asking, typing;
  let isNewEntry = false;

  function values() {
    const chosen = Object.fromEntries(new FormData(controls));
    return { ...chosen, like: chosen.q.trim() ? null : given.like };
  }

  async function run({ limit = PAGE, before, earlier = [] } = {}) {
    asking?.abort();
    asking = new AbortController();
    const asked = values();
    onlyPictures.setAttribute("aria-pressed", asked.type === "image");
    try {
      const answer = await get("/api/stream", { ...asked, limit, before }, asking.signal);
      const hits = [...new Map([...earlier, ...answer.results].map((hit) => [hit.id, hit])).values()];
      const [strong, weak] = ["strong", "weak"].map((match) => hits.filter((hit) => hit.match === match));
      const ranked = asked.q.trim() || asked.like;
      const more = answer.before ? { before: answer.before, earlier: hits }
        : ranked && strong.length === limit && limit < MAX_HITS && { limit: Math.min(limit * 3, MAX_HITS) };
      fill(tally, [
        `${counted(strong.length, ...(ranked ? ["good match", "good matches"] : ["memory", "memories"]))}${more ? " so far" : ""}.`,
        asked.like && `Like ${asked.like}.`,
        ...answer.notes,
        answer.unindexed && `${counted(answer.unindexed, "memory", "memories")} still being indexed.`,
      ].filter(Boolean).join(" "));
      fill(results,
        h("div", { class: "strong" }, group(strong, asked.q)),
        !hits.length && empty("Nothing matches. Try other words, or fewer filters."),
        more && button("More", () => run(more), { class: "wide" }),
        weak.length && h("details", { class: "weak", open: !strong.length },
          h("summary", {}, counted(weak.length, "weak match", "weak matches")),
          hint("The nearest there is, but probably not what you asked for."),
          group(weak, asked.q)));
    } catch (error) {
      if (error.name === "AbortError") return;
      fill(tally, error.message);
      fill(results);
    }
  }

  /** One step of Back undoes one search, not one letter. */
  function changed(event) {
    const isTyping = event?.target.type === "search" || event?.target.type === "text";
    history[isNewEntry && isTyping ? "replaceState" : "pushState"](null, "", address("search", values()));
    isNewEntry = isTyping;
    run();
  }

  const onlyPictures = button("Pictures", () => {
    controls.elements.type.value = values().type === "image" ? "" : "image";
    changed();
  });
  const controls = h("form", {
    role: "search",
    oninput(event) {
      clearTimeout(typing);
      typing = setTimeout(changed, TYPING_MS, event);
    },
    onkeydown(event) {
      if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
      event.preventDefault();
      clearTimeout(typing);
      changed(event);
      isNewEntry = false;
    },
  },
  h("div", { class: "row" },
    h("input", { type: "search", name: "q", value: given.q, "aria-label": "Search", placeholder: "A mug on a desk, the spare key, last Tuesday…", autocomplete: "off", "data-focus": true }),
    onlyPictures),
  filters(given, choices));

  signal.addEventListener("abort", () => (clearTimeout(typing), asking.abort()));
  watch(["online"], () => state.online && run(), signal);
  run();
  return [h("h1", {}, "Search"), controls, tally, results];
}
