// A conversation in order and in full, with its files and what was observed in it.

import { memoryPath } from "./api.js";
import { cards, dateOf, link } from "./cards.js";
import { clipped, counted, h, heading, hint, markFailed, section } from "./dom.js";
import { icon } from "./icons.js";
import { moreButton } from "./lists.js";
import { player } from "./memory.js";
import { dayName } from "./stream.js";

const SPEAKERS = { user: "You", assistant: "Claude" };
const LONG_LINE = 300;

/** Code, headings and bold words, as Claude marks them. All else stays as it was written. */
const formatted = (text) => text.split(/^```.*\n([^]*?)^```[ \t]*$\n?/m).map((part, at) => (at % 2
  ? h("pre", { class: "prose code" }, part.trimEnd())
  : part.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,6} .+)/m).map((piece, within) => (within % 2 === 0 ? piece
    : piece[0] === "`" ? h("code", {}, piece.slice(1, -1)) : h("strong", {}, formatted(piece.replace(/^(#+ )+|\*\*/g, "")))))));

/** After its headline, each line of a summary begins with what it is about, such as "Commits:". A long one is folded. */
export const summary = (text) => h("div", { class: "summary", dir: "auto" }, text.split("\n").map((line) => {
  const [, label, rest] = line.match(/^([A-Z][a-z ]{2,20}: )?([^]*)$/);
  const name = label && h("strong", {}, label);
  if (!label || rest.length <= LONG_LINE) return h("p", { class: "prose" }, name, formatted(rest));
  return h("details", {}, h("summary", {}, name, h("span", {}, clipped(rest, 100))), h("p", { class: "prose" }, formatted(rest)));
}));

function message(record) {
  const who = record.details.agent ? "A subagent" : SPEAKERS[record.speaker] ?? record.speaker ?? "Someone";
  return [
    link("memory", { id: record.id }, `${who} · ${record.local_time.slice(-5)}`, { class: "about" }),
    h("div", { class: "prose", dir: "auto" }, record.speaker === "assistant" ? formatted(record.description) : record.description),
  ];
}

function observation(record) {
  const { kind, source } = record.details;
  return [icon("observation"), h("p", { class: "words" },
    h("span", { dir: "auto" }, record.description),
    h("span", { class: "about" },
      link("memory", { id: record.id }, `${(record.kind ?? kind ?? "observation").replace("_", " ")}${record.done ? ", done" : ""}`),
      source && [" · ", link("conversation", { session: record.session, at: source }, "its source")]))];
}

function content(record) {
  if (record.type === "message") return [record.speaker === "user" ? "said own" : "said", message(record)];
  if (record.type === "observation") return ["observed", observation(record)];
  if (record.type === "summary") return ["aside", h("details", {}, h("summary", {}, "Summarised up to here"), h("div", { class: "prose" }, record.description))];
  const side = record.source === "user" ? "shown own" : "shown";
  if (record.asset_path && record.type === "image") {
    const picture = h("img", { src: memoryPath(record.id, "picture"), alt: record.description.slice(0, 200) || "A picture", loading: "lazy", "data-key": `${record.embedded}`, onerror: markFailed });
    return [side, link("memory", { id: record.id }, [picture, h("span", { class: "if-failed" }, record.filename ?? "A picture")])];
  }
  return [side, [record.asset_path && ["audio", "video"].includes(record.type) && player(record), cards([record])]];
}

export async function conversation({ given: { session, at }, ui, load }) {
  const records = [];
  const isThere = (answer) => !at || [...answer.summaries, ...records].some(({ id }) => id === at);
  let answer = { next: 0 };
  for (let page = 1; answer.next !== null && (page <= (ui.pages ?? 1) || !isThere(answer)); page++) {
    answer = await load("/api/conversation", { session, start: answer.next });
    records.push(...answer.results);
    ui.pages = Math.max(ui.pages ?? 1, page);
  }
  const { project } = records[0] ?? answer.summaries[0];
  return [
    heading(answer.title ?? "Conversation", link("search", { session }, "Search in it", { class: "button" })),
    hint(counted(answer.messages, "message"), project && [" in ", link("projects", { name: project }, project)]),
    answer.summaries.length && section("Summary", answer.summaries.map(({ description }) => summary(description))),
    h("ol", { class: "chat" }, records.map((record, position) => {
      const [kind, nodes] = content(record);
      const isNewDay = !position || dateOf(record) !== dateOf(records[position - 1]);
      return [
        isNewDay && h("li", { class: "day" }, dayName(dateOf(record))),
        h("li", { class: kind, "data-key": record.id, "data-arrival": record.id === at, "aria-current": record.id === at }, nodes),
      ];
    })),
    answer.next !== null && moreButton("Read on", ui),
  ];
}
