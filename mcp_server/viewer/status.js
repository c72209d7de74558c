// How the daemon is doing.

import { address, get, post } from "./api.js";
import { button, facts, fill, h, hint, section } from "./dom.js";
import { keepFresh, state } from "./live.js";

const figure = (value, label) => h("li", {}, h("strong", {}, value.toLocaleString("en")), label);

export async function status({ signal }) {
  const report = h("div");
  let shown;
  async function draw() {
    const now = await get("/api/status", {}, signal);
    const free = `${(now.free_mb / 1024).toFixed(1)} GB`;
    const backup = now.last_backup?.at.slice(0, 16).replace("T", " ") ?? "never";
    const full = now.days_until_full === null ? "no date foreseen" : `in about ${Number(now.days_until_full.toPrecision(2)).toLocaleString("en")} days`;
    if (shown === (shown = JSON.stringify([{ ...now, free_mb: free, last_backup: backup, days_until_full: full }, state.parts]))) return;
    const [counts, downloads] = [now.counts, now.downloads].map(Object.entries);
    fill(report,
      h("ul", { class: "figures" },
        figure(counts.reduce((sum, [, count]) => sum + count, 0), "memories"),
        figure(free, "free on disk"),
        figure(now.pending, "in the queue"),
        figure(now.failed, "failed")),
      section("Problems", now.problems.length
        ? [h("ul", { class: "lines" }, now.problems.map((problem) => h("li", {}, problem))), hint(h("code", {}, "engram doctor"), " looks further.")]
        : hint("None.")),
      downloads.length && section("Model downloads",
        facts(downloads.map(([model, done]) => [model, h("progress", { value: done, "aria-label": model })]))),
      counts.length && section("By type", h("div", { class: "row wrap" }, counts.map(([type, count]) =>
        h("a", { class: "button", href: address("search", { type }) }, `${type} ${count.toLocaleString("en")}`)))),
      section("Daemon", facts([["version", now.version], ["body", now.body], ["last backup", backup], ["disk full", full], ...Object.entries(state.parts)])));
  }
  await draw();
  keepFresh(draw, signal, 3000);
  const signOut = button("Sign this browser out", () => post("/api/session", {}, "DELETE").then(() => location.reload()));
  return [h("div", { class: "heading" }, h("h1", {}, "Status"), signOut), report];
}
