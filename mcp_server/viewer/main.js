// Signing in, the frame around the views, and choosing the view that the address names.

import { get, post, request, session } from "./api.js";
import { climate } from "./climate.js";
import { startControls } from "./controls.js";
import { startCreature } from "./creature.js";
import { attempt, button, byId, empty, field, fill, form, h, hint } from "./dom.js";
import { follow, pause, state, watch } from "./live.js";
import { memory } from "./memory.js";
import { projects } from "./projects.js";
import { reminders } from "./reminders.js";
import { search } from "./search.js";
import { status } from "./status.js";
import { stream } from "./stream.js";
import { startUploads } from "./uploads.js";

const VIEWS = { stream, search, projects, climate, reminders, status, memory };
const main = document.querySelector("main");
const titled = (name) => name[0].toUpperCase() + name.slice(1);
let showing = new AbortController();
let choices;

const signIn = (token) => request("/api/session", { method: "POST", headers: token ? { Authorization: `Bearer ${token}` } : {} });

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", "#/");
  return token && encodeURI(token);
}

function lock() {
  if (document.body.className === "locked") return;
  showing.abort();
  document.body.className = "locked";
  const enter = async ({ token }) => {
    await signIn(encodeURI(token.trim().split("#token=").pop())).catch((error) => {
      throw new Error(error.status === 401 ? "That is not the present token." : error.message);
    });
    location.reload();
  };
  fill(main, h("div", { class: "panel welcome" },
    h("img", { src: "/viewer/icon.svg", alt: "", width: 72, height: 72 }),
    h("h1", {}, "This page needs its link"),
    h("p", {}, "Run ", h("code", {}, "engram viewer"), " on the daemon's machine, or on one that is connected to it, and open the link that it shows."),
    hint("A link stops working when the token is replaced."),
    form(enter, { class: "row" },
      field("Or paste the link or the token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
      h("button", { class: "primary" }, "Open"))));
}

async function show() {
  const [, asked, query] = location.hash.match(/^#\/(\w*)\??(.*)$/) ?? [];
  const name = Object.hasOwn(VIEWS, asked) ? asked : "stream";
  showing.abort();
  const { signal } = (showing = new AbortController());
  document.body.dataset.view = name;
  document.title = `${titled(name)} · Engram`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  const slow = setTimeout(() => signal.aborted || fill(main, hint("Loading…")), 300);
  try {
    const given = Object.fromEntries(new URLSearchParams(query));
    const content = await VIEWS[name]({ given, signal, choices, redraw: show });
    if (signal.aborted) return;
    fill(main, content);
    (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    fill(main, h("h1", {}, titled(name)), empty(error.message), button("Try again", show));
    watch(["online"], () => state.online && show(), signal);
  } finally {
    clearTimeout(slow);
  }
}

function startFrame() {
  const tabs = Object.keys(VIEWS).filter((name) => name !== "memory");
  fill(document.querySelector("nav"), tabs.map((name) => h("a", { href: `#/${name}` }, titled(name))));
  byId("skip").onclick = () => main.focus();
  byId("privacy").onclick = attempt(() => post("/api/privacy", { on: !state.private }));
  watch(["private"], () => byId("privacy").setAttribute("aria-checked", state.private));
  watch(["online"], () => (byId("offline").hidden = state.online));
}

async function start() {
  const token = takeToken();
  for (;;) {
    try {
      await signIn(token);
      choices = await get("/api/choices");
      break;
    } catch (error) {
      if (error.status === 401) return;
      byId("offline").hidden = false;
      await pause(2000);
    }
  }
  startFrame();
  startCreature();
  startControls(choices);
  startUploads();
  await follow();
  document.body.className = "";
  await show();
}

session.addEventListener("refused", lock);
addEventListener("hashchange", attempt(async () => {
  const token = takeToken();
  if (token) {
    await signIn(token);
    location.reload();
  } else if (!document.body.className) {
    await show();
    scrollTo(0, 0);
    main.querySelector("mark")?.scrollIntoView({ block: "center" });
  }
}));
start();
