// The body's controls, its latest picture, the state of its parts, and the inputs of a simulated body.

import { attempt, button, chooseFiles, form, notice } from "./actions.js";
import { address, get, memoryPath, post, send } from "./api.js";
import { byId, fill, h, hint, select } from "./dom.js";
import { keepFresh, pause, state, watch } from "./live.js";

const WEBCAM_MS = 700;
const look = () => post("/api/look");

async function showScene([picture]) {
  if (!picture) return;
  // The camera would keep it, and a look would store it once privacy is off.
  if ((await get("/api/privacy")).on) throw new Error("Privacy is on, so the picture was not shown to the camera.");
  await send("/sim/scene", picture);
  notice("The camera sees that picture now.", { offer: button("Look at it", look) });
}

function actions({ moods, gestures }) {
  const style = select({ "aria-label": "Wag style" }, gestures);
  const swatches = Object.entries(moods).map(([mood, color]) => {
    const swatch = button(mood, () => post("/api/mood", { mood }));
    swatch.style.setProperty("--mood", color);
    watch(["mood"], () => swatch.setAttribute("aria-pressed", state.mood === mood));
    return swatch;
  });
  return [
    h("div", { class: "row" },
      button("Look", look, { class: "primary" }),
      button("Wag", () => send("/api/wag", { style: style.value })),
      style),
    form("speak", (values) => post("/api/speak", values), { class: "row" },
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
  keepFresh(async () => {
    const [picture] = (await get("/api/stream", { type: "image", source: "camera", limit: 1 })).results;
    fill(frame, picture?.has_file
      ? h("a", { href: address("memory", { id: picture.id }) },
        h("img", { src: memoryPath(picture.id, "thumbnail"), alt: "The latest picture" }),
        h("span", {}, picture.local_time.slice(4)))
      : hint("Press Look for a first picture."));
  }, 1000);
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
          await send("/sim/scene", await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85)));
        }
        await pause(WEBCAM_MS);
      }
    } finally {
      source.getTracks().forEach((track) => track.stop());
      if (video.srcObject === source) stop();
    }
  }
  // Not awaited, so that the button stays free to stop it.
  const toggle = button("Use the webcam", () => void (video.srcObject ? stop() : attempt(run)()), { "aria-pressed": false });
  return toggle;
}

function simulation() {
  const setClimate = () => attempt(() => send("/sim/climate", { temperature_c: +warmth.value, humidity_pct: +damp.value }))();
  const showNumbers = () => (fill(degrees, `${(+warmth.value).toFixed(1)} °C`), fill(percent, `${damp.value}%`));
  const slider = (label, range) => h("input", { type: "range", "aria-label": label, ...range, oninput: showNumbers, onchange: setClimate });
  const [warmth, damp] = [slider("Temperature", { min: -10, max: 45, step: 0.5 }), slider("Humidity", { min: 1, max: 100 })];
  const [degrees, percent] = [h("strong"), h("strong")];
  const node = h("details", { class: "world", ontoggle: () => node.open && node.scrollIntoView({ block: "nearest" }) },
    h("summary", {}, "Its simulated world"),
    h("div", { class: "row" },
      h("div", { class: "field" }, h("span", {}, "Temperature ", degrees), warmth),
      h("div", { class: "field" }, h("span", {}, "Humidity ", percent), damp)),
    h("div", { class: "row wrap" }, button("Show it a picture", () => chooseFiles(showScene, { accept: "image/*,.heic" })), webcam()));
  watch(["simulated"], () => (node.hidden = !state.simulated));
  watch(["climate"], () => {
    if (!state.climate || [warmth, damp].includes(document.activeElement)) return;
    [warmth.value, damp.value] = [state.climate.temperature_c, state.climate.humidity_pct];
    showNumbers();
  });
  return node;
}

export function startControls() {
  const unfold = byId("unfold");
  fill(byId("controls"), actions(state.choices), simulation(), h("div", { class: "senses" }, latestPicture(), parts()));
  unfold.onclick = () => (unfold.ariaExpanded = byId("creature").classList.toggle("unfolded"));
  watch(["present"], () => (byId("controls").hidden = unfold.hidden = !state.present));
}
