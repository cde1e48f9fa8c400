// The charts of the straight line: the homes, the cost's contours, and the cost by step.

import { COLORS, lineTrace, listingDots, plot } from "fairask/charts.js";
import { listings, model } from "fairask/data.js";
import { CURRENCY_SIGN, columnInWords, MARKET, sentenceCase, withUnit } from "fairask/formats.js";
import { costOf, historyOf } from "fairask/line_math.js";
import { quantiles } from "fairask/statistics.js";

const { line } = model;
const CONTOUR_GRID = 81; // points along each axis
const TRIED_TRACE = 0; // in both charts, the trace that follows the sliders

/** The unit of the column that the line is drawn against. */
export const columnUnit = () => (line.unit && MARKET.unit) || "";

async function drawScatter() {
  const points = listings.filter(({ x, price }) => x != null && price != null);
  const fitted = points.filter(({ outlier }) => !outlier);
  // The axes reach a little past the fitted homes, and not out to every typing error.
  const farEnd = (field) => {
    const [largest] = quantiles(
      points.map((listing) => listing[field]),
      1,
    );
    const [largestUsual] = quantiles(
      fitted.map((listing) => listing[field]),
      0.998,
    );
    return 1.05 * Math.min(largest, 1.5 * largestUsual);
  };
  const xs = [
    Math.min(
      0,
      ...quantiles(
        fitted.map(({ x }) => x),
        0,
      ),
    ),
    farEnd("x"),
  ];
  const ys = ({ slope, intercept }) => xs.map((x) => intercept + slope * x);
  const crosses = { color: COLORS.orange, symbol: "x", size: 7, opacity: 0.9 };
  const traces = [
    { ...lineTrace(xs, ys(line), { color: COLORS.orange, width: 3 }), zorder: 2 },
    { ...lineTrace(xs, ys(line), { color: COLORS.grey, dash: "dash" }), zorder: 1 },
    listingDots(fitted, "x", "price"),
    listingDots(
      points.filter(({ outlier }) => outlier),
      "x",
      "price",
      crosses,
    ),
  ];
  await plot("line-chart", traces, {
    xaxis: { title: withUnit(sentenceCase(columnInWords(line.column)), columnUnit()), range: xs },
    yaxis: { title: withUnit("Price", CURRENCY_SIGN), range: [0, farEnd("price")] },
  });
  return (tried) => Plotly.restyle("line-chart", { y: [ys(tried)] }, TRIED_TRACE);
}

async function drawContours(path, reach) {
  const grid = (key) =>
    Array.from(
      { length: CONTOUR_GRID },
      (_, index) => line.best[key] + reach[key] * ((2 * index) / (CONTOUR_GRID - 1) - 1),
    );
  const [slopes, intercepts] = [grid("slope"), grid("intercept")];
  // The square root spaces the rings evenly.
  const height = (slope, intercept) =>
    Math.sqrt(Math.max(0, costOf({ slope, intercept }) - line.best.cost));
  const point = (marker) => ({
    mode: "markers",
    x: [line.slope],
    y: [line.intercept],
    hoverinfo: "skip",
    marker,
  });
  const walk = lineTrace(
    path.map(({ slope }) => slope),
    path.map(({ intercept }) => intercept),
    { color: COLORS.grey },
  );
  const traces = [
    { ...point({ color: COLORS.orange, size: 12 }), zorder: 1 },
    {
      type: "contour",
      x: slopes,
      y: intercepts,
      z: intercepts.map((intercept) => slopes.map((slope) => height(slope, intercept))),
      contours: { coloring: "none" },
      ncontours: 20,
      line: { color: COLORS.blue, width: 1 },
      opacity: 0.6,
      hoverinfo: "skip",
    },
    { ...walk, mode: "lines+markers", marker: { size: 5 } },
    point({ color: COLORS.grey, size: 18, symbol: "circle-open", line: { width: 2 } }),
  ];
  const slopeUnit = `${CURRENCY_SIGN} per ${columnUnit() || "unit"}`.trim();
  await plot("contour-chart", traces, {
    xaxis: {
      title: withUnit("Slope", slopeUnit),
      range: [slopes[0], slopes.at(-1)],
      showgrid: false,
    },
    yaxis: {
      title: withUnit("Intercept", CURRENCY_SIGN),
      range: [intercepts[0], intercepts.at(-1)],
      showgrid: false,
    },
  });
  return ({ slope, intercept }) =>
    Plotly.restyle("contour-chart", { x: [[slope]], y: [[intercept]] }, TRIED_TRACE);
}

function drawCost(id, rows) {
  const [steps, costs] = [rows.map(({ step }) => step), rows.map(({ cost }) => cost)];
  const [low, high] = [Math.min(...costs), Math.max(...costs)];
  // A cost that has settled should look flat, however closely it is measured.
  const margin = Math.max(0.05 * (high - low), 0.005 * high, 0.001);
  const curve = {
    ...lineTrace(steps, costs),
    mode: rows.length < 20 ? "lines+markers" : "lines",
    hoverinfo: "x+y",
  };
  plot(id, [curve], {
    xaxis: { title: "Step", tickformat: ",d", dtick: steps.at(-1) < 8 ? 1 : undefined },
    yaxis: { title: "Cost", tickformat: ".4~g", range: [Math.max(0, low - margin), high + margin] },
  });
}

/** The first fifth of the steps has its own chart, since it dwarfs the rest. */
function drawCosts() {
  const rows = historyOf("line");
  const split = Math.max(
    1,
    rows.findIndex(({ step }) => step >= rows.at(-1).step / 5),
  );
  drawCost("cost-start-chart", rows.slice(0, split + 1));
  drawCost("cost-end-chart", rows.slice(Math.max(0, Math.min(split, rows.length - 2))));
  drawCost("cost-linear-chart", historyOf("linear"));
}

/** Draws them all, and resolves to a function that shows another line beside the fitted one. */
export async function drawLineCharts(path, reach) {
  const drawing = Promise.all([drawScatter(), drawContours(path, reach)]);
  drawCosts();
  const [moveLine, movePoint] = await drawing;
  return (tried) => {
    moveLine(tried);
    movePoint(tried);
  };
}
