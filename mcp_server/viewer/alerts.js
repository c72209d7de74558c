// Fired reminders, at the top of every view and in the tab's title until somebody answers them.

import { button, notice } from "./actions.js";
import { get, post } from "./api.js";
import { byId, counted, fill, h } from "./dom.js";
import { glyph } from "./icons.js";
import { state, watch } from "./live.js";
import { entitle } from "./view.js";

const SHOWN = 2;
const HIDDEN_TAB_MS = 5000;
let latest;

async function answer(alerts, snooze) {
  const left = await draw(post("/api/alerts", { ids: alerts.map(({ id }) => id), snooze }));
  if (snooze) notice(`Snoozed for ${counted(left.snooze_minutes, "minute")}.`);
}

const row = (alert) => h("div", { class: "alert", "data-key": alert.id },
  glyph("reminder"),
  h("span", { class: "words" },
    h("strong", { dir: "auto" }, alert.text),
    h("time", {}, alert.local_time.includes(state.today) ? alert.local_time.slice(-5) : alert.local_time, alert.heard && " · heard in the room")),
  button("Snooze", () => answer([alert], true)),
  button("Done", () => answer([alert], false), { class: "primary" }));

async function draw(asked) {
  const { alerts } = await (latest = asked);
  if (latest !== asked) return asked;
  fill(byId("alerts"),
    alerts.slice(0, SHOWN).map(row),
    alerts.length > SHOWN && h("div", { class: "alert" },
      h("a", { class: "words", href: "#/reminders" }, `And ${alerts.length - SHOWN} more`),
      button("All done", () => answer(alerts, false))));
  entitle();
  return asked;
}

export function startAlerts() {
  const check = () => draw(get("/api/alerts")).catch(() => {});
  watch(["alerts", "revision", "online"], () => (state.alerts?.length || byId("alerts").firstChild) && state.online && check());
  // A hidden tab has no live feed, and its title is all that shows of it.
  setInterval(() => document.hidden && !document.body.className && check(), HIDDEN_TAB_MS);
}
