// What long lists share: loading more as the owner scrolls, and selecting memories to forget.

import { button, closeDialog, dropDrafts, notice, openDialog } from "./actions.js";
import { post, send } from "./api.js";
import { passages } from "./cards.js";
import { counted, h, hint } from "./dom.js";
import { redraw } from "./view.js";

export const PAGE = 40;
export const MAX_LIMIT = 1000;
const NEAR_PIXELS = 400;

/** Each page is twice as long as the last, so that a long list is renewed in a few calls. */
export async function loadPages(load, parameters, count = 1) {
  let answer = {};
  const records = new Map();
  for (let page = 0; page < count && (!page || answer.before); page++) {
    answer = await load("/api/stream", { ...parameters, before: answer.before, limit: Math.min(PAGE * 2 ** page, MAX_LIMIT) });
    for (const record of answer.results) records.set(record.id, record);
  }
  return { ...answer, results: [...records.values()] };
}

/** It is pressed for the owner when it scrolls near. */
export const moreButton = (text, ui) => button(text, () => (ui.pages = (ui.pages ?? 1) + 1), { class: "more wide" });

addEventListener("scroll", () => {
  const more = document.querySelector("main .more");
  if (more && more.getBoundingClientRect().top < innerHeight + NEAR_PIXELS) more.click();
}, { passive: true });

/** Asks first. `which` is `ids`, or filters. */
export async function forget(which, { warning, then }) {
  const { count, changes, also = [] } = await send("/api/forget", { ...which, dry_run: true });
  const what = counted(count, "memory", "memories");
  const effects = [...changes, ...also.map((text) => `Erased too: ${text}`)];
  async function erase() {
    const { forgotten } = await post("/api/forget", which.ids ? which : { ...which, confirm: count }).finally(closeDialog);
    for (const id of forgotten) passages.delete(id), dropDrafts(id);
    notice(count === 1 ? "Forgotten." : `Forgot ${what}.`);
    then();
  }
  openDialog(`Forget ${what}?`,
    h("p", {}, "This is for good, and any files go too. Only a backup keeps what it already holds."),
    effects.length ? h("ul", { class: "effects" }, effects.map((text) => h("li", {}, `${text}.`))) : hint("No other memory changes."),
    warning && hint(warning),
    h("div", { class: "row wrap" },
      button("Keep", closeDialog, { "data-focus": true }),
      button(`Forget ${what}`, erase, { class: "primary danger" })));
}

/**
 * Returns the `toggle` for a heading, the `bar` for the foot of the view, and `selected` for the cards. `all` are what
 * "Select all" ticks. If the list goes on past them, `filter` may name the whole of it.
 */
export function selection(ui, records, { all = records, filter, onAll } = {}) {
  const stop = () => (ui.ticked = ui.isAll = undefined);
  const toggle = (records.length || ui.ticked)
    && button("Select", () => (ui.ticked ? stop() : (ui.ticked = new Set())), { "aria-pressed": Boolean(ui.ticked) });
  if (!ui.ticked) return { toggle };
  if (ui.isAll) ui.ticked = new Set(all.map(({ id }) => id));
  const chosen = records.filter(({ id }) => ui.ticked.has(id));
  const whole = ui.isAll && filter;
  const selected = {
    has: (id) => ui.ticked.has(id),
    set(id, on) {
      ui.ticked[on ? "add" : "delete"](id);
      ui.isAll = false;
      redraw();
    },
  };
  const ask = () => forget(whole || { ids: records.map(({ id }) => id).filter(selected.has) }, {
    warning: chosen.some(({ count }) => count > 1) && "Where a line stands for several alike, only the latest is forgotten.",
    then: stop,
  });
  const bar = h("div", { class: "selection", role: "group", "aria-label": "Selection" },
    h("span", { class: "words", "aria-live": "polite" }, whole ? "All results" : `${chosen.length.toLocaleString("en")} selected`),
    button("Select all", () => ((ui.isAll = true), onAll?.()), { disabled: !all.length }),
    button("Forget…", ask, { class: "danger", disabled: !chosen.length }),
    button("✕", stop, { class: "quiet", "aria-label": "Stop selecting" }));
  return { toggle, bar, selected };
}
