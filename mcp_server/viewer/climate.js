// The room's climate as a chart, with touches and pictures marked on it.

import { address } from "./api.js";
import { link } from "./cards.js";
import { empty, h, heading, hint, section, svg } from "./dom.js";
import { state } from "./live.js";
import { figure } from "./status.js";

const PERIODS = { Hour: "1 hour ago", Day: "24 hours ago", Week: "7 days ago", Month: "30 days ago", Year: "365 days ago" };
const QUANTITIES = [
  { name: "temperature_c", title: "Temperature", unit: "\u00a0°C", column: 1, least: 2 },
  { name: "humidity_pct", title: "Humidity", unit: "%", column: 2, least: 8 },
];
const [LEFT, TOP, BOTTOM, HEIGHT] = [42, 10, 160, 218];
const MAX_MARKS = 500;
const EVERY_MS = 30000;

function chart(history, marks, { name, title, unit, column, least }) {
  const width = Math.max(280, document.querySelector("main").clientWidth - 40);
  const [start, end] = [history.from, history.to].map((time) => Date.parse(time) / 1000);
  const { lowest, highest, mean } = history[name];
  const reach = Math.max(least, (highest - lowest) * 1.2);
  const floor = (lowest + highest - reach) / 2;
  const x = (time) => LEFT + ((time - start) / (end - start)) * (width - LEFT - 8);
  const y = (value) => BOTTOM - ((value - floor) / reach) * (BOTTOM - TOP);
  // The owner's zone, as everywhere else on the page, and not the browser's.
  const offset = Date.parse(`${history.to.slice(0, 19)}Z`) / 1000 - end;
  const format = end - start < 2 * 86_400 ? { hour: "2-digit", minute: "2-digit" } : { day: "numeric", month: "short" };
  const label = (time) => new Date((time + offset) * 1000).toLocaleString("en-GB", { ...format, timeZone: "UTC" });
  const latest = history.course.at(-1).at(-1);
  const steps = [0, 0.25, 0.5, 0.75, 1];
  const summary = `Lowest ${lowest.toFixed(1)}${unit}, mean ${mean.toFixed(1)}${unit}, highest ${highest.toFixed(1)}${unit}.`;

  return section(title, hint(summary),
    svg("svg", { class: `chart ${name}`, viewBox: `0 0 ${width} ${HEIGHT}`, role: "group", "aria-label": `${title} over time` },
      steps.map((step) => [
        svg("path", { class: "grid", d: `M${LEFT} ${y(floor + step * reach)}H${width - 8}` }),
        svg("text", { x: LEFT - 6, y: y(floor + step * reach) + 4, "text-anchor": "end" }, (floor + step * reach).toFixed(1)),
        svg("text", { x: x(start + step * (end - start)), y: HEIGHT - 4, "text-anchor": step === 1 ? "end" : "middle" }, label(start + step * (end - start))),
      ]),
      history.course.map((stretch, number) => {
        const points = (value) => stretch.map((point, at) => `${x(point[0]).toFixed(1)} ${y(value(point, at)).toFixed(1)}`);
        const [lows, highs] = [2 * column - 2, 2 * column - 1].map((end) => points((_, at) => history.ranges[number][at][end]));
        return [
          svg("path", { class: "range", d: `M${[...highs, ...lows.reverse()].join("L")}Z` }),
          svg("path", { class: "course", d: `M${points((point) => point[column]).join("L")}h.1` }),
        ];
      }),
      svg("circle", { class: "latest", cx: x(latest[0]), cy: y(latest[column]), r: 4 }),
      marks.map((mark) => {
        const at = x(Date.parse(mark.timestamp) / 1000);
        return svg("a", { href: address("memory", { id: mark.id }), tabindex: -1 },
          svg("title", {}, `${mark.type}, ${mark.local_time}`),
          mark.type === "touch" ? svg("circle", { class: "touch", cx: at, cy: BOTTOM + 13, r: 4.5 })
            : svg("rect", { class: "image", x: at - 4.5, y: BOTTOM + 23, width: 9, height: 9, rx: 2 }));
      })));
}

export async function climate({ given, load, staleAfter }) {
  staleAfter(EVERY_MS);
  const from = given.from ?? PERIODS.Day;
  const [history, touches, pictures] = await Promise.all([
    load("/api/climate", { from }),
    load("/api/stream", { from, type: "touch", limit: MAX_MARKS }),
    load("/api/stream", { from, type: "image", source: "camera", limit: MAX_MARKS }),
  ]);
  const periods = Object.entries(PERIODS).map(([name, since]) =>
    link("climate", { from: since }, name, { class: "chip button", "aria-current": since === from }));
  const room = state.climate;
  return [
    heading("Climate", h("div", { class: "chips" }, periods)),
    room && h("ul", { class: "figures" },
      figure(`${room.temperature_c.toFixed(1)} °C`, room.simulated ? "now, simulated" : "now"), figure(`${Math.round(room.humidity_pct)}%`, "humidity")),
    !history.readings ? empty("No readings in this period. Try a longer one, or see Status for the sensor.") : [
      QUANTITIES.map((quantity) => chart(history, [...touches.results, ...pictures.results], quantity)),
      hint("The line is the mean, and the band runs from lowest to highest. Dots are ", link("search", { from, type: "touch" }, "touches"),
        " and squares are ", link("search", { from, type: "image", source: "camera" }, "pictures"), ". ",
        (touches.before || pictures.before) && `Only the latest ${MAX_MARKS} of each are marked. `,
        history.simulated && "Simulated readings are among these."),
    ],
  ];
}
