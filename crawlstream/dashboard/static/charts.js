import { $, element, fill } from "./dom.js";
import { NONE, bytes, seconds, short } from "./format.js";

// Each line is [column, label, colour].
const CHARTS = [
  {
    title: "Fetched against processed",
    unit: "URLs a second",
    wide: true,
    lines: [
      ["fetched", "fetched", "blue"],
      ["processed", "processed", "teal"],
    ],
  },
  { title: "Pages", unit: "a second", lines: [["pages", "kept", "teal"]] },
  { title: "Bytes", unit: "a second", format: bytes, lines: [["bytes", "downloaded", "blue"]] },
  { title: "Frontier", unit: "URLs", level: true, lines: [["queued", "to fetch", "violet"]] },
  { title: "Stream lag", unit: "pages", level: true, lines: [["lag", "to process", "amber"]] },
  { title: "Response time", unit: "", format: seconds, lines: [["response", "mean", "violet"]] },
  {
    title: "Other outcomes",
    unit: "a second",
    lines: [
      ["duplicates", "duplicate", "amber"],
      ["skipped", "skipped", "grey"],
      ["errors", "error", "red"],
    ],
  },
];
const HEIGHT = 124;
const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

// Looked up at each drawing, so that the charts follow a change between light and dark.
const colour =
  (name, alpha = "") =>
  () =>
    getComputedStyle(document.body).getPropertyValue(`--${name}`).trim() + alpha;

function clock(time, step) {
  const date = new Date(time * 1000);
  if (step >= 86400) return date.toLocaleDateString("en", { month: "short", day: "numeric" });
  return date.toTimeString().slice(0, step < 60 ? 8 : 5);
}

function chart({ title, unit, wide, level, lines, format = short }) {
  const note = element("span", { className: "note" });
  const legend = element("div", { className: "legend" });
  const holder = element("div", { className: "plot" });
  const empty = element("p", { className: "empty" }, "No history yet");
  const heading = element("h2", {}, title, note);
  $("charts").append(
    element("section", { className: `card chart ${wide ? "two" : ""}` }, heading, legend, holder, empty),
  );

  function showValues({ data, cursor }) {
    const index = cursor.idx ?? data[0].length - 1;
    fill(note, [cursor.idx == null ? unit : `at ${clock(data[0][index], 1)}`]);
    fill(
      legend,
      lines.map(([, label, hue], line) => {
        const value = data[line + 1]?.[index];
        const entry = element(
          "span",
          { className: "dot" },
          element("b", {}, value == null ? NONE : format(value)),
          ` ${label}`,
        );
        entry.style.setProperty("--tone", `var(--${hue})`);
        return entry;
      }),
    );
  }

  const axis = { stroke: colour("soft"), font: FONT, ticks: { show: false } };
  const plot = new uPlot(
    {
      width: holder.clientWidth,
      height: HEIGHT,
      padding: [10, 8, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "all" } },
      scales: { y: { range: (_, low, high) => [0, Math.max((high || 1) * 1.1, level ? 4 : 0)] } },
      axes: [
        {
          ...axis,
          size: 24,
          space: 76,
          grid: { show: false },
          values: (_, times, a, b, step) => times.map((time) => clock(time, step)),
        },
        {
          ...axis,
          size: format === short ? 42 : 56,
          space: 26,
          gap: 4,
          grid: { stroke: colour("faint"), width: 1 },
          values: (_, ticks) => ticks.map(format),
        },
      ],
      series: [
        {},
        ...lines.map(([, , hue]) => ({
          stroke: colour(hue),
          fill: colour(hue, "18"),
          width: 1.6,
          points: { show: false },
        })),
      ],
      hooks: { setCursor: [showValues], setData: [showValues] },
    },
    [[], ...lines.map(() => [])],
    holder,
  );
  new ResizeObserver(() => plot.setSize({ width: holder.clientWidth, height: HEIGHT })).observe(holder);

  return (series) => {
    empty.hidden = series.at?.length > 1;
    plot.root.hidden = !empty.hidden;
    plot.setData([series.at ?? [], ...lines.map(([column]) => series[column] ?? [])]);
  };
}

let charts;

export function showCharts(series) {
  charts ??= CHARTS.map(chart);
  charts.forEach((show) => show(series));
}
