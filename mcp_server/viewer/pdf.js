// A PDF's pages, one at a time, beginning at the hit.

import { button } from "./actions.js";
import { memoryPath } from "./api.js";
import { passages } from "./cards.js";
import { h, hint, markFailed } from "./dom.js";
import { redraw } from "./view.js";

export async function pages(record, { given, ui, load }) {
  // The file never changes, so it is counted once.
  ui.pdf ??= await load(memoryPath(record.id, "pages")).catch((error) => (error.status ? { error } : Promise.reject(error)));
  const { count, error } = ui.pdf;
  if (error) return hint(error.message);
  const within = (number) => Math.min(Math.max(Math.trunc(number) || 1, 1), count);
  const number = within(ui.page ?? given.page);
  const turn = (label, text, step) =>
    button(text, () => (ui.page = within(within(ui.page ?? given.page) + step)), { "aria-label": label, "aria-disabled": within(number + step) === number, "data-repeats": true });
  function onchange({ target }) {
    ui.page = target.value = within(target.value);
    redraw();
  }
  const src = `${memoryPath(record.id, "page")}?number=${number}`;
  return [
    h("div", { class: "pager", "data-arrival": true },
      turn("Previous page", "‹", -1),
      h("label", {}, "Page ", h("input", { type: "number", min: 1, max: count, value: number, onchange }), ` of ${count.toLocaleString("en")}`),
      turn("Next page", "›", 1)),
    number === Number(given.page) && passages.has(record.id) && h("blockquote", { class: "hint", dir: "auto" }, passages.get(record.id)),
    h("a", { class: "sheet", href: src, target: "_blank", title: "Open it larger" },
      h("img", { src, alt: `Page ${number}`, onerror: markFailed, onload: ({ target }) => target.removeAttribute("data-failed") }),
      h("span", { class: "if-failed hint" }, "This page cannot be shown.")),
  ];
}
