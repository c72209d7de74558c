// A memory's links as a small graph, and making or removing one.

import { address, get, post } from "./api.js";
import { gist } from "./cards.js";
import { button, field, fill, form, h, hint, section, svg } from "./dom.js";

const MAX_DRAWN = 8;
const RELATIONS = ["led_to", "caused_by", "proves", "feels_like", "supersedes"];
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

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

export function links(trace, signal, redraw) {
  const { id } = trace.records[0];
  const edges = trace.links.map((link) => {
    const outward = link.from_id === id;
    return { link, outward, other: trace.records.find((record) => record.id === (outward ? link.to_id : link.from_id)) };
  });
  const change = (link) => post("/api/links", link).then(redraw);
  const found = h("ul", { class: "lines" });

  async function find({ q }, node) {
    const isId = /^[a-z]+_\S*[0-9a-f]{12}$/.test(q.trim());
    const hits = isId ? (await get("/api/trace", { from_id: q.trim() }, signal)).records.slice(0, 1)
      : (await get("/api/stream", { q, limit: 6 }, signal)).results;
    const rows = hits.filter((hit) => hit.id !== id).map((hit) => h("li", {}, h("span", {}, gist(hit)),
      button("Link", () => change({ from_id: id, relation: node.elements.relation.value, to_id: hit.id }))));
    fill(found, rows.length ? rows : h("li", {}, "Nothing else matches."));
  }

  return section("Links",
    edges.length ? graph(edges.slice(0, MAX_DRAWN)) : hint("Not linked to anything yet."),
    h("details", { open: edges.length > MAX_DRAWN },
      h("summary", {}, "Add or remove a link"),
      h("ul", { class: "lines" }, edges.map(({ link, other, outward }) => {
        const name = h("a", { href: address("memory", { id: other.id }) }, clipped(gist(other), 80));
        return h("li", {},
          h("span", {}, outward ? [`This ${link.relation} `, name] : [name, ` ${link.relation} this`]),
          button("Unlink", () => change({ ...link, remove: true })));
      })),
      form(find, { class: "row wrap" },
        field("Relation", h("input", { name: "relation", value: RELATIONS[0], list: "relations", required: true })),
        h("datalist", { id: "relations" }, RELATIONS.map((value) => h("option", { value }))),
        field("To: words or an id", h("input", { name: "q", required: true })),
        h("button", {}, "Find")),
      found));
}
