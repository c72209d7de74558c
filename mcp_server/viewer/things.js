// The things that were taught by name, and where each was last seen.

import { button, closeDialog, notice, openDialog } from "./actions.js";
import { memoryPath, post } from "./api.js";
import { placed } from "./boxes.js";
import { gallery, link } from "./cards.js";
import { counted, empty, h, heading, hint, markFailed } from "./dom.js";

const OFFERED = 8;

function askToForget(name) {
  openDialog(`Forget the name “${name}”?`,
    h("p", {}, "The pictures stay, and you can teach it again."),
    h("div", { class: "row" },
      button("Keep", closeDialog, { "data-focus": true }),
      button("Forget it", () => post("/api/things", { name, forget: true }).finally(closeDialog), { class: "primary danger" })));
}

function thing({ name, examples, last_seen: seen }) {
  const taughtFrom = examples.filter(({ wrong }) => !wrong);
  async function correct() {
    await post("/api/things", { name, id: seen.id, box: seen.box, wrong: true });
    notice(`Noted that this is not “${name}”.`);
  }
  return h("li", { class: "thing panel", "data-key": name },
    seen && link("memory", { id: seen.id, box: seen.box }, [
      h("img", { src: memoryPath(seen.id, "thumbnail"), alt: `Where “${name}” was last seen`, onerror: markFailed }),
      h("span", { class: "box taught", style: placed(seen.box) }),
    ], { class: "picture", "data-key": seen.id }),
    h("div", { class: "stack" },
      h("h2", { dir: "auto" }, name),
      h("p", {}, seen ? `Last seen ${seen.local_time}${seen.simulated ? " (simulated)" : ""}, ${seen.where}.` : "Not seen yet."),
      hint(`Taught from ${counted(taughtFrom.length, "picture")}. `, link("search", { q: `where is ${name}?` }, "All sightings and notes")),
      h("div", { class: "row wrap" },
        seen && !taughtFrom.some(({ id }) => id === seen.id) && button("Not that one", correct, { class: "small" }),
        button("Forget the name", () => askToForget(name), { class: "small" }))));
}

export async function things({ load }) {
  const [{ things: taught }, { results }] = await Promise.all([load("/api/things/seen"), load("/api/stream", { type: "image", limit: OFFERED })]);
  const pictures = results.filter((record) => record.has_file && record.source !== "screenshot");
  return [
    heading("Things"),
    taught.length ? h("ul", { class: "stack" }, taught.map(thing))
      : empty("Teach it your mug, your keys or your cat, and it can say where it last saw them."),
    h("h2", { class: "day" }, "Teach a thing"),
    hint(pictures.length ? "Open a picture, and tap the thing or draw a box round it." : "First take a look, or add a photograph."),
    gallery(pictures),
  ];
}
