// Memories as they arrive, by day, and back through the years.

import { address } from "./api.js";
import { cards, dateOf, link } from "./cards.js";
import { empty, h, heading } from "./dom.js";
import { loadPages, moreButton, selection } from "./lists.js";
import { state } from "./live.js";
import { current, go } from "./view.js";

const DAY_MS = 86_400_000;
const TYPING_MS = 900;
const LONG_DATE = { weekday: "long", day: "numeric", month: "long", year: "numeric", timeZone: "UTC" };
const NOTHING_YET = "Nothing is remembered yet. Press Write, pat the creature, or drop a file anywhere on this page.";
let typing;

export function dayName(day) {
  const daysAgo = (new Date(state.today) - new Date(day)) / DAY_MS;
  return ["Today", "Yesterday"][daysAgo] ?? new Date(day).toLocaleDateString("en-GB", LONG_DATE);
}

/** Each digit that is typed makes a valid date, so it waits for a pause, and leaves the field as it is. */
function datePicker(given) {
  function jump(input) {
    const isWhole = !input.value.startsWith("0") && !input.validity.badInput;
    if (input.isConnected && isWhole && input.value !== (current().given.to ?? "")) go(address("stream", { to: input.value }));
  }
  const soon = ({ target, key }) => (clearTimeout(typing), (typing = setTimeout(jump, key === "Enter" ? 0 : TYPING_MS, target)));
  return h("label", { class: "jump hint" }, h("span", {}, "Go back to"),
    h("input", { type: "date", value: given.to, max: state.today, onchange: soon, onkeydown: soon }));
}

export async function stream({ given, ui, load }) {
  const { results, before } = await loadPages(load, { to: given.to }, ui.pages);
  const { toggle, bar, selected } = selection(ui, results);
  const days = new Map(results.map((record) => [dateOf(record), []]));
  for (const record of results) days.get(dateOf(record)).push(record);
  return [
    heading("Stream", datePicker(given), toggle),
    given.to && h("p", { class: "hint" }, link("stream", {}, "Back to today")),
    [...days].map(([day, records]) =>
      h("section", { "data-key": day }, h("h2", { class: "day" }, dayName(day)), cards(records, { dated: false, selected }))),
    !results.length && empty(given.to ? "Nothing is as old as that." : NOTHING_YET),
    before && moreButton("Earlier memories", ui),
    bar,
  ];
}
