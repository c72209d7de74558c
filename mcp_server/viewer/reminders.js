// Reminders and watches, to add and cancel.

import { get, post } from "./api.js";
import { button, field, fill, form, h, hint, section, select } from "./dom.js";
import { keepFresh } from "./live.js";

const TRIGGERS = {
  at: ["Once", "in 20 minutes"],
  every: ["Every", "weekdays at 9"],
  when_seen: ["When it sees", "a cat on the desk"],
  when_climate: ["When the room is", "temperature > 28"],
  when_touched: ["At the next touch", ""],
};

export async function reminders({ signal }) {
  const list = h("div");
  let shown;
  function draw(answer) {
    if (shown === (shown = JSON.stringify(answer.reminders))) return answer;
    fill(list, answer.reminders.length ? h("ul", { class: "lines" }, answer.reminders.map(({ id, text, when }) =>
      h("li", {},
        h("span", { class: "words" }, h("span", {}, text), h("span", { class: "about" }, when)),
        button("Cancel", () => post("/api/reminders", { cancel: id }).then(draw), { "aria-label": `Cancel: ${text}` }))))
      : hint("None is set. The body announces them even when Claude is not running."));
    return answer;
  }
  const refresh = () => get("/api/reminders", {}, signal).then(draw);
  await refresh();
  keepFresh(refresh, signal);

  const rule = h("input", { name: "rule", required: true, placeholder: TRIGGERS.at[1] });
  const kinds = select({ name: "kind" }, Object.entries(TRIGGERS).map(([kind, [label]]) => [kind, label]));
  kinds.onchange = () => Object.assign(rule, { placeholder: TRIGGERS[kinds.value][1], disabled: kinds.value === "when_touched" });
  async function add({ text, kind, rule: when }, node) {
    const answer = draw(await post("/api/reminders", { text, [kind]: when ?? true }));
    node.reset();
    kinds.onchange();
    return answer;
  }
  return [
    h("h1", {}, "Reminders and watches"),
    section("Standing", list),
    section("A new one", form(add, { class: "stack" },
      field("What to say", h("input", { name: "text", required: true, maxlength: 1000 })),
      h("div", { class: "row wrap" }, field("Trigger", kinds), field("When", rule), h("button", { class: "primary" }, "Set")))),
  ];
}
