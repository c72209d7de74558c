// The drawing. The ring and the tail show what the body reports; the face is only decoration.

import { report } from "./actions.js";
import { send } from "./api.js";
import { byId, fill, svg } from "./dom.js";
import { state, watch } from "./live.js";

const RING_RADIUS = 27.5;
const BUBBLE_MS = 6000;
const READING_MS_A_LETTER = 50;
const RESTING_FINGER_MS = 400;
const SWIPE_PIXELS = 10;
const GLAD_MOODS = ["happy", "loving", "proud"];
const figure = byId("figure");
let pattedUntil = 0;

function drawRing() {
  for (const [layer, size] of [[byId("glow"), 1.5], [byId("ring"), 1]]) {
    const count = state.ring.length;
    if (layer.children.length !== count) {
      const radius = Math.min(4.4, (2.4 * RING_RADIUS) / count) * size;
      fill(layer, state.ring.map((_, at) => svg("circle", { cy: -RING_RADIUS, r: radius, transform: `rotate(${(360 * at) / count})` })));
    }
    state.ring.forEach((color, at) => layer.children[at].setAttribute("fill", color));
  }
}

function drawFace() {
  const patted = performance.now() < pattedUntil;
  const asleep = state.private || state.quiet || state.mood === "sleepy" || !state.online;
  figure.dataset.eyes = patted ? "glad" : asleep ? "shut" : GLAD_MOODS.includes(state.mood) ? "glad" : "open";
  figure.dataset.mood = state.mood;
  for (const [name, on] of Object.entries({ patted, speaking: state.speaking, covered: state.private, away: !state.online })) {
    figure.classList.toggle(name, Boolean(on));
  }
}

function describe() {
  const doing = [
    state.mood === "custom" ? "a light of its own" : state.mood !== "off" && `feeling ${state.mood}`,
    state.activity && state.activity !== "idle" && `Claude: ${state.activity}`,
    state.private && "camera off",
    state.watching && "watching the room",
    state.quiet && "quiet hours",
  ].filter(Boolean).join(" · ");
  const atRest = state.simulated ? "at rest. Give it a pat" : "at rest";
  fill(byId("doing"), state.present ? doing || atRest : "Only a memory. Start it with --body sim to meet the creature.");
  fill(byId("kind"), !state.present ? "No body" : state.simulated ? "Simulated body" : "Real body");
  byId("pat").hidden = !state.simulated;
}

function startBubble() {
  let fading;
  let known = false;
  watch(["last_spoken", "speaking"], () => {
    if (known || state.speaking) fill(byId("bubble"), state.last_spoken);
    known = true;
    clearTimeout(fading);
    if (!state.speaking) fading = setTimeout(() => fill(byId("bubble")), BUBBLE_MS + READING_MS_A_LETTER * byId("bubble").textContent.length);
  });
}

/**
 * Presses that overlap are one contact, so a pointer that stays down holds the pad as a hand would. A finger may be
 * about to scroll, so it counts only once it has rested or lifted.
 */
function startPatting() {
  const pad = byId("pat");
  let holding, undecided;
  function press(seconds) {
    pattedUntil = performance.now() + 1200;
    drawFace();
    setTimeout(drawFace, 1250);
    send("/sim/touch", { seconds }).catch(report);
  }
  function release() {
    clearInterval(holding);
    undecided = null;
  }
  function hold() {
    release();
    press(0.2);
    holding = setInterval(press, 150, 0.3);
  }
  pad.onpointerdown = (event) => {
    release();
    if (event.pointerType === "mouse") return event.button || hold();
    undecided = event;
    holding = setInterval(hold, RESTING_FINGER_MS);
  };
  pad.onpointermove = ({ x, y }) => void (undecided && Math.hypot(x - undecided.x, y - undecided.y) > SWIPE_PIXELS && release());
  pad.onpointerup = () => (undecided && press(0.2), release());
  pad.onpointerleave = pad.onpointercancel = pad.onblur = release;
  pad.oncontextmenu = (event) => event.preventDefault();
  pad.onclick = (event) => void (event.detail === 0 && press(0.2));
}

function followPointer({ clientX, clientY }) {
  const box = figure.getBoundingClientRect();
  const towards = (distance) => 4 * Math.tanh(distance / 200);
  const [x, y] = [clientX - box.left - box.width * 0.45, clientY - box.top - box.height * 0.4].map(towards);
  byId("gaze").setAttribute("transform", `translate(${x} ${y})`);
}

export function startCreature() {
  watch(["ring"], drawRing);
  watch(["tail_angle"], () => (byId("tail").style.rotate = `${state.tail_angle}deg`));
  watch(["mood", "private", "quiet", "speaking", "online"], drawFace);
  watch(["mood", "private", "quiet", "watching", "activity", "present", "simulated"], describe);
  watch(["climate"], () => {
    const room = state.climate;
    fill(byId("room"), room ? `${room.temperature_c.toFixed(1)} °C · ${Math.round(room.humidity_pct)}%` : "No reading");
  });
  startBubble();
  startPatting();
  addEventListener("pointermove", followPointer);
}
