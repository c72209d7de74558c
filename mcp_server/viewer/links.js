// A memory's links as a small graph, and making or removing one.

import { button, form } from "./actions.js";
import { address, post } from "./api.js";
import { cards, gist } from "./cards.js";
import { clipped, field, h, hint, section, svg } from "./dom.js";

const MAX_DRAWN = 8;
const RELATIONS = ["led_to", "caused_by", "proves", "feels_like", "supersedes"];
const ID = /^[a-z]+_[0-9a-f]{12}(_[a-z0-9-]*)?$/i;

function graph(edges) {
  const height = edges.length * 44 + 8;
  const middle = height / 2;
  return svg("svg", { class: "graph", viewBox: `0 0 460 ${height}`, role: "group", "aria-label": "Links as a graph" },
    edges.map(({ link, other, outward }, row) => {
      const y = 26 + row * 44;
      return [
        svg("path", { d: `M30 ${middle}C80 ${middle} 60 ${y} 110 ${y}H220` }),
        svg("path", { d: outward ? `M210 ${y - 5}l8 5-8 5` : `M118 ${y - 5}l-8 5 8 5` }),
        svg("text", { x: 165, y: y - 8, "text-anchor": "middle", class: "relation" }, clipped(link.relation, 16)),
        svg("a", { href: address("memory", { id: other.id }) },
          svg("rect", { x: 220, y: y - 16, width: 236, height: 32, rx: 16 }),
          svg("text", { x: 234, y: y + 4 }, clipped(gist(other), 30))),
      ];
    }),
    svg("circle", { cx: 28, cy: middle, r: 22 }),
    svg("text", { x: 28, y: middle + 4, "text-anchor": "middle", class: "this" }, "this"));
}

async function candidates(q, load) {
  if (!ID.test(q)) return (await load("/api/stream", { q, limit: 6 })).results;
  return load("/api/trace", { from_id: q }).then(({ records }) => records.slice(0, 1), () => []);
}

export async function links(trace, { ui, load }) {
  const { id } = trace.records[0];
  const edges = trace.links.map((link) => {
    const outward = link.from_id === id;
    return { link, outward, other: trace.records.find((record) => record.id === (outward ? link.to_id : link.from_id)) };
  });
  const found = ui.sought && (await candidates(ui.sought, load)).filter((hit) => hit.id !== id);
  async function join(other) {
    await post("/api/links", { from_id: id, relation: document.querySelector("[name=relation]").value, to_id: other.id });
    ui.sought = null;
  }
  return section("Links",
    edges.length ? graph(edges.slice(0, MAX_DRAWN)) : hint("Not linked to anything yet."),
    h("details", { open: edges.length > MAX_DRAWN || Boolean(found) },
      h("summary", {}, "Add or remove a link"),
      h("ul", { class: "lines" }, edges.map(({ link, other, outward }) => {
        const name = h("a", { href: address("memory", { id: other.id }) }, clipped(gist(other), 80));
        return h("li", { "data-key": Object.values(link).join() },
          h("span", {}, outward ? [`This ${link.relation} `, name] : [name, ` ${link.relation} this`]),
          button("Unlink", () => post("/api/links", { ...link, remove: true })));
      })),
      form(`link ${id}`, ({ relation, q }) => Object.assign(ui, { relation, sought: q.trim() }), { class: "row wrap" },
        field("Relation", h("input", { name: "relation", value: ui.relation ?? RELATIONS[0], list: "relations", required: true })),
        h("datalist", { id: "relations" }, RELATIONS.map((value) => h("option", { value }))),
        field("To: words or an id", h("input", { name: "q", value: ui.sought, required: true })),
        h("button", {}, "Find")),
      found && (found.length ? cards(found, { beside: (other) => button("Link", () => join(other)) }) : hint("Nothing else matches."))));
}
