// Memories as they arrive, by day, and back through the years.

import { address, get } from "./api.js";
import { card } from "./cards.js";
import { button, empty, fill, h } from "./dom.js";
import { keepFresh, state } from "./live.js";

const PAGE = 40;
const ID_DIGITS = 12;
const DAY_MS = 86_400_000;
const LONG_DATE = { weekday: "long", day: "numeric", month: "long", year: "numeric", timeZone: "UTC" };

function dayName(day) {
  const daysAgo = (new Date(state.today) - new Date(day)) / DAY_MS;
  return ["Today", "Yesterday"][daysAgo] ?? new Date(day).toLocaleDateString("en-GB", LONG_DATE);
}

async function latelyForgotten(signal) {
  const { entries } = await get("/api/audit", { limit: 200 }, signal);
  return new Set(entries.filter(({ action }) => action === "forgotten").map(({ id }) => id.slice(-ID_DIGITS)));
}

export async function stream({ given, signal }) {
  const page = (before) => get("/api/stream", { to: given.to, before, limit: PAGE }, signal);
  let { results: records, before } = await page();
  const list = h("div");
  const days = new Map();
  let drawn = new Map();

  function draw() {
    const byDay = new Map();
    const rows = new Map();
    for (const record of records) {
      const [key, day] = [JSON.stringify(record), record.local_time.slice(4, -6)];
      rows.set(key, drawn.get(key) ?? card(record, { dated: false }));
      if (!byDay.has(day)) byDay.set(day, []);
      byDay.get(day).push(rows.get(key));
    }
    drawn = rows;
    const groups = [...byDay].map(([day, items]) => {
      if (!days.has(day)) days.set(day, [h("h2", { class: "day" }), h("ul", { class: "cards" })]);
      const [heading, cards] = days.get(day);
      return [fill(heading, dayName(day)), fill(cards, items)];
    });
    const nothing = given.to ? "Nothing is as old as that." : "Nothing is remembered yet. Pat the creature, press Look, or drop a file anywhere on this page.";
    fill(list, groups.length ? groups : empty(nothing));
    older.hidden = !before;
  }

  let paging = false;
  const older = button("Earlier memories", async () => {
    if (paging || !before) return;
    paging = true;
    const next = await page(before).finally(() => (paging = false));
    const known = new Set(records.map(({ id }) => id));
    records = [...records, ...next.results.filter(({ id }) => !known.has(id))];
    before = next.before;
    draw();
  }, { class: "wide" });
  const nearTheEnd = new IntersectionObserver(([end]) => end.isIntersecting && older.click(), { rootMargin: "400px" });
  nearTheEnd.observe(older);
  signal.addEventListener("abort", () => nearTheEnd.disconnect());

  keepFresh(async () => {
    const gone = records.length > PAGE ? await latelyForgotten(signal) : new Set();
    const head = await page();
    const joint = head.before ? records.findIndex(({ id }) => id === head.results.at(-1).id) : -1;
    const fresh = new Set(head.results.map(({ id }) => id));
    const tail = joint < 0 ? [] : records.slice(joint + 1).filter(({ id }) => !fresh.has(id) && !gone.has(id.slice(-ID_DIGITS)));
    // Older entries stay loaded, unless so many new ones came that there would be a gap.
    if (!tail.length) before = head.before;
    records = [...head.results, ...tail];
    draw();
  }, signal);

  draw();
  const jump = h("input", { type: "date", value: given.to, max: state.today });
  // A year that is still being typed is a valid date too.
  jump.onchange = () => !jump.value.startsWith("0") && (location.hash = address("stream", { to: jump.value }));
  return [h("div", { class: "heading" }, h("h1", {}, "Stream"), h("label", { class: "hint" }, "Go back to ", jump)), list, older];
}
