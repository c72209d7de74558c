// Signing in, and the frame around the views.

import { attempt, closeDialog, form, notice } from "./actions.js";
import { startAlerts } from "./alerts.js";
import { get, post, request, session } from "./api.js";
import { startControls } from "./controls.js";
import { startCreature } from "./creature.js";
import { byId, counted, field, fill, h, hint } from "./dom.js";
import { glyph } from "./icons.js";
import { follow, keepFresh, pause, state, watch } from "./live.js";
import { stream } from "./stream.js";
import { current, leave, show, startViews, titled } from "./view.js";

const TABS = ["stream", "search", "projects", "things", "reminders", "climate", "talk"];
const STATUS_REST_MS = 10000;
const STATUS_EVERY_MS = 60000;
const main = document.querySelector("main");
// All but the first view, which does not wait for them.
const rest = () => import("./rest.js");

const signIn = (token) => request("/api/session", { method: "POST", headers: token ? { Authorization: `Bearer ${token}` } : {} });
const explainRefusal = (error) => {
  throw new Error(error.status === 401 ? "That is not the present token." : error.message);
};

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? new URLSearchParams(location.search).get("token");
  if (token !== null) history.replaceState(null, "", "/#/");
  return token && encodeURI(token);
}

function lock() {
  if (document.body.className === "locked") return;
  leave();
  closeDialog();
  document.body.className = "locked";
  document.title = "Engram";
  byId("offline").hidden = true;
  const enter = ({ token }) => signIn(encodeURI(token.trim().split("token=").pop())).then(() => location.reload(), explainRefusal);
  fill(main, h("div", { class: "welcome panel" },
    h("img", { src: "/viewer/icon.svg", alt: "", width: 72, height: 72 }),
    h("h1", {}, "This page needs its link"),
    h("p", {}, "Run ", h("code", {}, "engram viewer"), " on the daemon's machine, or on one that is connected to it, and open the link that it shows."),
    hint("A link stops working when the token is replaced."),
    form("token", enter, { class: "row" },
      field("Or paste the link or the token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
      h("button", { class: "primary" }, "Open"))));
}

const statusLabel = () => [glyph("status"), h("span", { class: "name" }, "Status")];

function startProblemMark() {
  let problems = 0;
  function draw() {
    const trouble = !state.online ? "offline" : problems && counted(problems, "problem");
    byId("status").ariaLabel = byId("status").title = trouble ? `Status: ${trouble}` : "Status";
    fill(byId("status"), statusLabel(), trouble && h("span", { class: "mark" }, state.online ? problems : "!"));
  }
  const check = keepFresh(async () => ((problems = (await get("/api/status")).problems.length), draw()), STATUS_REST_MS);
  watch(["online"], draw);
  watch(["parts"], check);
  setInterval(check, STATUS_EVERY_MS);
  check();
}

function startFrame() {
  const header = document.querySelector("header");
  const toTheTop = ({ currentTarget }) => void (currentTarget.hash === location.hash && scrollTo(0, 0));
  fill(header.querySelector("nav"), TABS.map((name) => h("a", { class: "tab", href: `#/${name}`, onclick: toTheTop }, glyph(name), titled(name))));
  new ResizeObserver(() => document.documentElement.style.setProperty("--top", `${header.offsetHeight}px`)).observe(header);
  byId("write").prepend(glyph("note"));
  byId("add").prepend(glyph("add"));
  fill(byId("status"), statusLabel());
  byId("skip").onclick = () => main.focus();
  byId("write").onclick = attempt(async () => (await rest()).write());
  byId("privacy").onclick = attempt(() => post("/api/privacy", { on: !state.private }));
  watch(["private"], () => byId("privacy").setAttribute("aria-checked", state.private));
  watch(["online"], () => (byId("offline").hidden = state.online));
}

async function start() {
  const token = takeToken();
  for (;;) {
    try {
      await signIn(token);
      state.choices = await get("/api/choices");
      break;
    } catch (error) {
      if (error.status === 401) return token && notice("The token in that link is not the present one.", { bad: true });
      byId("offline").hidden = false;
      await pause(2000);
    }
  }
  startFrame();
  startCreature();
  startControls();
  startAlerts();
  await follow();
  document.body.className = "";
  await startViews(async (name) => (name !== "stream" && (await rest()).VIEWS.get(name)) || stream);
  (await rest()).startUploads();
  startProblemMark();
}

session.addEventListener("refused", lock);
addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) attempt(() => signIn(token).then(() => location.reload(), explainRefusal))();
  else if (current()) closeDialog(), show();
});
start();
