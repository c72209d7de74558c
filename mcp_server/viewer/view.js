// The view that the address names. It is drawn again whenever anything changes, and keeps the owner's place.
//
// A view is an async function that returns its content. It is given:
//   given      the address's parameters
//   ui         its own state, which lasts as long as this step of the browser's history
//   load       like `get`, but asked only once until the memory changes
//   meanwhile  to show something while the first answer is awaited
//   staleAfter for what changes with no write to the memory

import { cached, forgetAnswers, get } from "./api.js";
import { byId, empty, fill, h, heading, hint } from "./dom.js";
import { keepFresh, state, watch } from "./live.js";

const RETRY_MS = 2000;
const SLOW_MS = 300;
const main = document.querySelector("main");
const steps = new Map();
const focusedOnce = new WeakSet();
let findView, shown, latest, staleTimer;

export const titled = (name) => name[0].toUpperCase() + name.slice(1);
export const current = () => shown;

export function entitle() {
  const alert = byId("alerts").querySelector("strong")?.textContent;
  document.title = `${alert ? `⏰ ${alert}` : titled(shown?.name ?? "stream")} · Engram`;
}

/** By a row if there is one, since rows may come and go above it: the one in use, or else that at the window's top. */
function place() {
  const edge = document.querySelector("header").offsetHeight;
  const reaches = (row, depth) => row?.getBoundingClientRect().bottom > edge && row.getBoundingClientRect().top < depth;
  const inUse = document.activeElement.closest("main li[data-key]");
  const row = scrollY && (reaches(inUse, innerHeight) ? inUse : [...main.querySelectorAll("li[data-key]")].find((one) => reaches(one, edge + 80)));
  return { y: scrollY, key: row?.dataset?.key, top: row && row.getBoundingClientRect().top, link: document.activeElement.getAttribute("href") };
}

function returnTo({ y, key, top }) {
  const row = key && main.querySelector(`li[data-key="${CSS.escape(key)}"]`);
  const distance = row ? row.getBoundingClientRect().top - top : y - scrollY;
  if (Math.abs(distance) >= 1) scrollBy(0, distance);
}

function arrive(content, { place: left }) {
  if (!shown.keepsFocus) fill(main);
  fill(main, content);
  const wanted = main.querySelector("[data-focus]");
  if (wanted) focusedOnce.add(wanted);
  const link = left?.link && main.querySelector(`a[href="${CSS.escape(left.link)}"]`);
  if (!document.activeElement.matches("main *")) (link || (!left && wanted) || main).focus({ preventScroll: true });
  returnTo(left ?? { y: 0 });
  if (!left) main.querySelector("[data-arrival], mark")?.scrollIntoView({ block: "center" });
}

function renew(content) {
  const [here, focus] = [place(), []];
  for (let node = document.activeElement; main.contains(node); node = node.parentNode) focus.push(node);
  fill(main, content);
  if (here.key) returnTo(here);
  const opened = [...main.querySelectorAll("[data-focus]")].find((node) => !focusedOnce.has(node));
  if (opened) return focusedOnce.add(opened), opened.focus();
  // What had the focus may be gone. It goes to what held that, and never to the next row's button.
  const heir = focus.find((node) => node.isConnected);
  if (!heir || heir === document.activeElement) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

export async function redraw() {
  if (!shown) return;
  const visit = shown;
  const turn = (latest = {});
  const load = (path, parameters) => cached(JSON.stringify([path, parameters]), () => get(path, parameters, visit.leaving.signal));
  function meanwhile(content) {
    if (turn !== latest || visit.hasArrived || visit.keepsFocus) return;
    arrive(content, {});
    visit.keepsFocus = true;
  }
  function staleAfter(ms) {
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => state.online && !document.hidden && refresh(), ms);
  }
  const slow = setTimeout(meanwhile, SLOW_MS, hint("Loading…"));
  let content;
  try {
    content = await (await findView(visit.name))({ given: visit.given, ui: visit.ui, load, meanwhile, staleAfter });
  } catch (error) {
    if (error.offline) staleAfter(RETRY_MS);
    if (error.offline && visit.hasArrived) return; // The header says so.
    content = [heading(titled(visit.name)), empty(error.message), h("button", { onclick: refresh }, "Try again")];
  } finally {
    clearTimeout(slow);
  }
  if (turn !== latest) return;
  if (visit.hasArrived) renew(content);
  else arrive(content, visit.ui);
  visit.hasArrived = true;
}

export const refresh = () => (forgetAnswers(), redraw());

export function leave() {
  if (shown?.hasArrived) shown.ui.place = place();
  shown?.leaving.abort();
  clearTimeout(staleTimer);
  forgetAnswers();
  shown = latest = null;
}

export function show({ keepsFocus = false } = {}) {
  leave();
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [, "stream"];
  if (!history.state) history.replaceState(Math.random(), "");
  if (!steps.has(history.state)) steps.set(history.state, {});
  const given = Object.fromEntries(new URLSearchParams(query));
  shown = { name, given, ui: steps.get(history.state), leaving: new AbortController(), keepsFocus };
  document.body.dataset.view = name;
  for (const link of document.querySelectorAll("header a.tab")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  entitle();
  return redraw();
}

/** Changes the address from within a view, whose controls stay as they are. `ui` is the new step's state. */
export function go(target, { replace = false, ui = {} } = {}) {
  history[replace ? "replaceState" : "pushState"](Math.random(), "", target);
  steps.set(history.state, ui);
  return show({ keepsFocus: true });
}

export async function startViews(find) {
  findView = find;
  history.scrollRestoration = "manual";
  const first = show();
  watch(["online"], () => state.online || redraw());
  keepFresh(refresh);
  await first;
}
