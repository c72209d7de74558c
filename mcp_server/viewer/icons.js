// Small line drawings, for the types of memory and for the frame.

import { h, svg } from "./dom.js";

const PAGE = "M6 3h8l4 4v14H6ZM9 12h6M9 16h6";
const PATHS = {
  image: "M4 5h16v14H4Zm0 11 5-5 7 8m-2-3 2-2 4 4",
  video: "M3 6h12v12H3Zm12 4 6-3v10l-6-3",
  audio: "M4 10v4m4-7v10m4-13v16m4-12v8m4-5v2",
  note: "m4 20 1-5L16 4l4 4L9 19Zm10-14 4 4",
  message: "M4 5h16v11h-9l-4 4v-4H4Z",
  observation: "M2 12q10-13 20 0-10 13-20 0Zm10-2a2 2 0 1 0 .01 0",
  summary: "M5 6h14M5 12h14M5 18h8",
  touch: "M12 20C-2 11 6 0 12 8c6-8 14 3 0 12Z",
  climate: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0Z",
  speech: "M4 9h4l5-4v14l-5-4H4Zm13 0q3 3 0 6",
  mood: "M12 3a9 9 0 1 0 .01 0M8 14q4 4 8 0M9 9v1m6-1v1",
  reminder: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4Zm6 3h4",
  stream: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 3",
  search: "M10.5 4a6.5 6.5 0 1 0 .01 0M15 15l5 5",
  projects: "M3 6h7l2 2h9v11H3Z",
  things: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5m8-6a3 3 0 1 0 .01 0",
  status: "M3 12h4l3-7 4 14 3-7h4",
  add: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
};
const SAME_AS = { reminders: "reminder", talk: "message" };

export const glyph = (name) =>
  svg("svg", { class: "glyph", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[SAME_AS[name] ?? name] ?? PAGE }));
export const icon = (type) => h("span", { class: `icon ${type}` }, glyph(type));
