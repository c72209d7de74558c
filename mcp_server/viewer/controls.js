// The body's controls, its latest picture, the state of its parts, and the inputs of a simulated body.

import { address, get, memoryPath, post } from "./api.js";
import { attempt, button, byId, chooseFiles, field, fill, form, h, hint, select } from "./dom.js";
import { keepFresh, pause, state, watch } from "./live.js";

const WEBCAM_MS = 700;

async function showScene([picture]) {
  if (!picture) return;
  await post("/sim/scene", picture);
  await post("/api/look");
}

function actions({ moods, gestures }) {
  const style = select({ "aria-label": "Wag style" }, gestures);
  const swatches = Object.entries(moods).map(([mood, color]) => {
    const swatch = button(mood, () => post("/api/mood", { mood }));
    swatch.style.setProperty("--mood", color);
    watch(["mood"], () => swatch.setAttribute("aria-pressed", state.mood === mood));
    return swatch;
  });
  const speak = ({ text }, node) => post("/api/speak", { text }).then((answer) => (node.reset(), answer));
  return [
    h("div", { class: "row" },
      button("Look", () => post("/api/look"), { class: "primary" }),
      button("Wag", () => post("/api/wag", { style: style.value })),
      style),
    form(speak, { class: "row" },
      h("input", { name: "text", required: true, autocomplete: "off", placeholder: "Something to say", "aria-label": "Something to say" }),
      h("button", {}, "Speak")),
    h("div", { class: "moods", role: "group", "aria-label": "Mood" }, swatches),
  ];
}

function latestPicture() {
  const frame = h("div", {
    class: "seen",
    ondrop(event) {
      if (!state.simulated) return;
      event.preventDefault();
      attempt(() => showScene(event.dataTransfer.files))();
    },
  });
  let shown;
  keepFresh(async () => {
    const [picture] = (await get("/api/stream", { type: "image", source: "camera", limit: 1 })).results;
    if (shown === (picture?.id ?? null)) return;
    shown = picture?.id ?? null;
    fill(frame, picture?.has_file
      ? h("a", { href: address("memory", { id: picture.id }) },
        h("img", { src: memoryPath(picture.id, "thumbnail"), alt: "The latest picture" }),
        h("span", {}, picture.local_time.slice(4)))
      : hint("Press Look for a first picture."));
  }, undefined, 60000);
  return frame;
}

function parts() {
  const list = h("ul", { class: "parts", "aria-label": "Parts" });
  watch(["parts"], () => fill(list, Object.entries(state.parts).map(([part, health]) =>
    h("li", { class: health === "ok" ? "ok" : "ailing" }, part, h("span", {}, `: ${health}`)))));
  return list;
}

function webcam() {
  const video = Object.assign(h("video"), { muted: true, playsInline: true });
  const stop = () => {
    video.srcObject?.getTracks().forEach((track) => track.stop());
    video.srcObject = null;
    toggle.setAttribute("aria-pressed", false);
  };
  async function run() {
    if (state.private) throw new Error("Privacy is on, so the webcam stays off.");
    if (!navigator.mediaDevices) throw new Error("A browser lends its webcam only to localhost or over HTTPS.");
    const source = (video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true }));
    toggle.setAttribute("aria-pressed", true);
    try {
      await video.play();
      while (video.srcObject === source && !state.private) {
        if (!document.hidden) {
          const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
          canvas.getContext("2d").drawImage(video, 0, 0);
          await post("/sim/scene", await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85)));
        }
        await pause(WEBCAM_MS);
      }
    } finally {
      source.getTracks().forEach((track) => track.stop());
      if (video.srcObject === source) stop();
    }
  }
  const toggle = button("Use the webcam", () => (video.srcObject ? stop() : run()), { "aria-pressed": "false" });
  return toggle;
}

function simulation() {
  const change = attempt(() => post("/sim/climate", { temperature_c: +warmth.value, humidity_pct: +damp.value }));
  const warmth = h("input", { type: "range", min: -10, max: 45, step: 0.5, onchange: change });
  const damp = h("input", { type: "range", min: 1, max: 100, onchange: change });
  const node = h("details", {},
    h("summary", {}, "Its simulated world"),
    h("div", { class: "row" }, field("Temperature", warmth), field("Humidity", damp)),
    h("div", { class: "row" }, button("Show it a picture", () => chooseFiles(showScene, { accept: "image/*" })), webcam()),
    hint("Or drop a picture on the latest one, above."));
  watch(["simulated"], () => (node.hidden = !state.simulated));
  watch(["climate"], () => {
    if (!state.climate || [warmth, damp].includes(document.activeElement)) return;
    [warmth.value, damp.value] = [state.climate.temperature_c, state.climate.humidity_pct];
  });
  return node;
}

export function startControls(choices) {
  fill(byId("controls"), actions(choices), h("div", { class: "senses" }, latestPicture(), parts()), simulation());
  watch(["present"], () => (byId("controls").hidden = !state.present));
}
