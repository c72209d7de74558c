// A picture with boxes on it. Tap one, or draw one, to teach the thing's name.

import { button, form, notice, saveOrCancel } from "./actions.js";
import { memoryPath, post } from "./api.js";
import { link } from "./cards.js";
import { field, h, hint, markFailed } from "./dom.js";
import { redraw } from "./view.js";

const MAX_BOXES = 15;
const MIN_SIDE = 0.02;
const SAME_SIDE = 0.02;

const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);
const isSame = (one, other) => Boolean(other) && one.every((side, at) => Math.abs(side - other[at]) < SAME_SIDE);
export const placed = ([left, top, right, bottom]) => `inset: ${[top, 1 - right, 1 - bottom, left].map((share) => `${share * 100}%`).join(" ")}`;

/** A finger draws only after "Draw a box", since it scrolls otherwise. */
function drawing(ui) {
  function boxTo(event) {
    const frame = event.currentTarget.getBoundingClientRect();
    const share = (distance, whole) => Number(Math.min(Math.max(distance / whole, 0), 1).toFixed(3));
    const [x, y] = [share(event.x - frame.left, frame.width), share(event.y - frame.top, frame.height)];
    const [fromX, fromY] = (ui.corner ??= [x, y]);
    const box = [Math.min(x, fromX), Math.min(y, fromY), Math.max(x, fromX), Math.max(y, fromY)];
    return Math.min(box[2] - box[0], box[3] - box[1]) >= MIN_SIDE && box;
  }
  return {
    onpointerdown(event) {
      ui.corner = null;
      if (!event.button && (event.pointerType === "mouse" || ui.isDrawing)) boxTo(event);
    },
    onpointermove(event) {
      const box = event.buttons && ui.corner && boxTo(event);
      if (!box) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      ui.sketch = box;
      redraw();
    },
    onlostpointercapture({ target, currentTarget }) {
      if (target !== currentTarget || !ui.sketch) return;
      Object.assign(ui, { teaching: { box: ui.sketch }, sketch: null, corner: null, isDrawing: false });
      redraw();
    },
  };
}

function teacher(record, ui, things) {
  const key = `teach ${record.id}`;
  const close = () => (ui.teaching = null);
  async function teach({ name }) {
    const { taught } = await post("/api/things", { name, id: record.id, box: ui.teaching.box });
    notice(`It knows “${taught.name}” now.`, { offer: link("things", {}, "See things", { class: "button" }) });
    close();
  }
  const placeholder = ui.teaching.name ? `my ${ui.teaching.name}` : "my mug, Biscuit";
  return form(key, teach, { class: "row wrap" },
    field(ui.teaching.box ? "What do you call this?" : "What do you call the main thing here?",
      h("input", { name: "name", required: true, maxlength: 80, placeholder, list: "taught", autocomplete: "off", "data-focus": true })),
    h("datalist", { id: "taught" }, things.map(({ name }) => h("option", { value: name }))),
    saveOrCancel(key, close, "Teach"));
}

export async function markedPicture(record, { given, ui, load }) {
  const canTeach = record.type === "image" && record.source !== "screenshot";
  const { things } = canTeach ? await load("/api/things") : { things: [] };
  const taught = things.flatMap(({ name, examples }) =>
    examples.filter(({ id, wrong }) => id === record.id && !wrong).map(({ box }) => ({ name, box, isTaught: true })));
  const hit = given.box?.split(",").map(Number);
  const detected = record.objects.filter(({ name }) => name !== "person").slice(0, MAX_BOXES);
  const all = [...taught, ...detected, ...[hit, ui.teaching?.box].filter((box) => box?.length === 4).map((box) => ({ box }))];
  // The small ones come last, so that they lie on top and can be tapped.
  const boxes = all.filter(({ box }, at) => all.findIndex((other) => isSame(box, other.box)) === at).sort((one, other) => area(other.box) - area(one.box));
  const chosen = ui.teaching?.box ?? hit;
  const outline = ({ name, box, isTaught }) => button(name && h("span", {}, name), () => (ui.teaching = { box, name: !isTaught && name }), {
    class: isTaught ? "box taught" : "box", style: placed(box), "data-key": `${box}`, "aria-label": `Teach: ${name ?? "this box"}`, "aria-pressed": isSame(box, chosen),
  });
  return [
    h("div", { class: ui.isDrawing ? "picture drawing" : "picture", ...(canTeach && drawing(ui)) },
      h("img", { class: "media", src: memoryPath(record.id, "picture"), alt: "The picture", draggable: "false", "data-key": `${record.embedded}`, onerror: markFailed }),
      h("p", { class: "if-failed hint" }, "This cannot be shown here, or not yet. Download it to open it."),
      canTeach && !ui.hidesBoxes && !ui.isDrawing && boxes.map(outline),
      ui.sketch && h("span", { class: "box sketch", style: placed(ui.sketch) })),
    canTeach && (ui.teaching ? teacher(record, ui, things) : h("div", { class: "teaching row wrap" },
      hint(ui.isDrawing ? "Drag from one corner of the thing to the other." : `${boxes.length ? "Tap a box, or draw one," : "Draw a box round a thing"} to teach its name.`),
      button("Draw a box", () => Object.assign(ui, { isDrawing: !ui.isDrawing, hidesBoxes: false }), { class: "small", "aria-pressed": Boolean(ui.isDrawing) }),
      boxes.length ? button(ui.hidesBoxes ? "Show boxes" : "Hide boxes", () => (ui.hidesBoxes = !ui.hidesBoxes), { class: "small" })
        : button("Name the main thing", () => (ui.teaching = {}), { class: "small" }))),
  ];
}
