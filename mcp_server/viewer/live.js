// The daemon's live state. Each feed lasts a second, and the next is asked for only while the tab is in view.

import { request } from "./api.js";

const RETRY_MS = 1500;
const SILENCE_MS = 15000;
// Refreshing may take a fifth of the time, however slow the daemon is and however often the memory changes.
const REST_FACTOR = 4;
const MAX_REST_MS = 10000;
const events = new EventTarget();
export const state = {};

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls `listener` whenever one of the named parts of the state changes. */
export function watch(names, listener) {
  events.addEventListener("state", ({ detail }) => names.some((name) => detail.includes(name)) && listener());
}

/** Runs `refresh` when anything stored changes, never two at once. Returns a function that asks for a run. */
export function keepFresh(refresh, restMs = 400) {
  let running = false;
  let wanted = false;
  async function run() {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && state.online && !document.hidden) {
      wanted = false;
      const began = performance.now();
      await refresh().catch(() => {}); // The banner shows an outage, and the next refresh repairs the view.
      await pause(Math.max(restMs, Math.min(REST_FACTOR * (performance.now() - began), MAX_REST_MS)));
    }
    running = false;
  }
  watch(["revision", "online", "today"], run);
  document.addEventListener("visibilitychange", run);
  return run;
}

function take(news) {
  const detail = Object.keys(news).filter((name) => JSON.stringify(news[name]) !== JSON.stringify(state[name]));
  Object.assign(state, news);
  events.dispatchEvent(new CustomEvent("state", { detail }));
}

async function readFeed() {
  const response = await request("/api/live", { signal: AbortSignal.timeout(SILENCE_MS) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    for (const line of lines) take({ ...JSON.parse(line), online: true });
  }
}

/** Resolves at the first update, and goes on until the cookie is refused. */
export function follow() {
  (async () => {
    for (;;) {
      try {
        await readFeed();
      } catch (error) {
        if (error.status === 401) break;
        take({ online: false });
        await pause(RETRY_MS);
      }
      while (document.hidden) {
        await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
      }
    }
    state.online = false;
  })();
  return new Promise((resolve) => watch(["today"], resolve));
}
