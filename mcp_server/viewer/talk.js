// Typing to the creature what one would say to it. The exchange lives in this tab only.

import { button, form } from "./actions.js";
import { memoryPath, post } from "./api.js";
import { cards } from "./cards.js";
import { h, heading, hint } from "./dom.js";
import { redraw } from "./view.js";

const KEPT = 20;
const SOURCES_SHOWN = 3;
const OPENINGS = ["Remember that…", "Remind me to…", "Where is my…", "What's on today?", "How warm is it?", "Tell Claude…"];
let exchanges = [];

const input = () => document.querySelector(".talk input");

async function say({ text }) {
  const answer = await post("/api/command", { text, heard: false });
  exchanges = [...exchanges, { text, key: Math.random(), ...answer }].slice(-KEPT);
  await redraw();
  input()?.scrollIntoView({ block: "nearest" });
}

function begin(opening) {
  input().value = opening.replace("…", " ");
  input().dispatchEvent(new Event("input", { bubbles: true }));
  input().focus();
}

/** An answer quotes its sources, so it goes when one of them is forgotten. */
async function exchange({ key, text, reply, sources, id }, load) {
  const records = await Promise.all(sources.map((source) => load(memoryPath(source)).catch((error) => (error.status ? null : Promise.reject(error)))));
  const isWhole = records.every(Boolean);
  const quoted = isWhole && !id ? records.filter(({ type }) => type !== "reminder").slice(0, SOURCES_SHOWN) : [];
  return [
    (isWhole || !id) && h("li", { class: "said own", "data-key": `said ${key}`, dir: "auto" }, text),
    h("li", { class: "said", "data-key": key, dir: "auto" }, isWhole ? reply : hint("This has been forgotten since.")),
    quoted.length && h("li", { class: "shown", "data-key": `sources ${key}` }, cards(quoted)),
  ];
}

export async function talk({ load }) {
  const lines = await Promise.all(exchanges.map((one) => exchange(one, load)));
  return [
    heading("Talk"),
    !lines.length && hint("Type what you would say. It answers from its memory, with no Claude running."),
    h("div", { class: "log", role: "log" }, h("ol", { class: "chat" }, lines)),
    form("talk", say, { class: "talk row" },
      h("input", { name: "text", required: true, maxlength: 1000, autocomplete: "off", enterkeyhint: "send", "aria-label": "Say to the creature", placeholder: "Where is the spare key?", "data-focus": true }),
      h("button", { class: "primary" }, "Send")),
    h("div", { class: "chips" }, OPENINGS.map((opening) => button(opening, () => begin(opening), { class: "chip" }))),
  ];
}
