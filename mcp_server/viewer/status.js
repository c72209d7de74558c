// How the daemon is doing.

import { button } from "./actions.js";
import { post } from "./api.js";
import { link } from "./cards.js";
import { facts, h, heading, hint, moment, section } from "./dom.js";
import { state } from "./live.js";

const EVERY_MS = 3000;

export const figure = (value, label) => h("li", {}, h("strong", {}, value.toLocaleString("en")), label);
const lines = (texts) => h("ul", { class: "lines" }, texts.map((text) => h("li", {}, text)));

export async function status({ load, staleAfter }) {
  staleAfter(EVERY_MS);
  const now = state.online && await load("/api/status").catch((error) => (error.offline ? null : Promise.reject(error)));
  if (!now) return [heading("Status"), section("Problems", lines(["The daemon does not answer, so nothing more is known."]))];
  const full = now.days_until_full === null ? "no date foreseen" : `in about ${Number(now.days_until_full.toPrecision(2)).toLocaleString("en")} days`;
  const [counts, downloads] = [now.counts, now.downloads].map(Object.entries);
  const signOut = () => post("/api/session", {}, "DELETE").then(() => (sessionStorage.clear(), location.reload()));
  return [
    heading("Status", button("Sign this browser out", signOut)),
    h("ul", { class: "figures" },
      figure(counts.reduce((sum, [, count]) => sum + count, 0), "memories"),
      figure(`${(now.free_mb / 1024).toFixed(1)} GB`, "free on disk"),
      figure(now.pending, "in the queue"),
      figure(now.failed, "failed")),
    section("Problems", now.problems.length ? [lines(now.problems), hint(h("code", {}, "engram doctor"), " looks further.")] : hint("None.")),
    now.notices.length && section("Worth knowing", lines(now.notices)),
    downloads.length && section("Model downloads",
      facts(downloads.map(([model, done]) => [model, h("progress", { value: done, "aria-label": model })]))),
    counts.length && section("By type", h("div", { class: "chips" }, counts.map(([type, count]) =>
      link("search", { type }, `${type} ${count.toLocaleString("en")}`, { class: "chip button" })))),
    section("Daemon", facts([
      ["version", now.version], ["body", now.body], ["last backup", now.last_backup ? moment(now.last_backup.at) : "never"], ["disk full", full],
      ...Object.entries(state.parts),
    ])),
  ];
}
