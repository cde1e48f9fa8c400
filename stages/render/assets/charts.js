// Draws charts with Plotly, in the report's style and with the market's way of writing numbers.

import { byId, element } from "fairask/dom.js";
import { about, DECIMAL_MARK, GROUP_MARK, money } from "fairask/formats.js";
import { update } from "fairask/state.js";
import { evenSample } from "fairask/statistics.js";

/** Mid tones, which read on light and dark alike. report.css colours the text and the grid. */
export const COLORS = { blue: "#3d86ab", orange: "#d96b30", green: "#1a9c88", grey: "#87949a" };
const MOST_DOTS = 3000; // more would slow the page and show no more
const LOAD_AT_THE_LATEST = 3000; // milliseconds; by then the charts are drawn for printing too

/** Plotly reads some HTML in its labels. */
export const escaped = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Resolves when a chart is about to come into view, or when the page has settled. */
const chartsAreWanted = new Promise((resolve) => {
  const onChange = (entries) => entries.some((entry) => entry.isIntersecting) && resolve();
  const observer = new IntersectionObserver(onChange, { rootMargin: "50%" });
  for (const chart of document.querySelectorAll(".chart")) observer.observe(chart);
  setTimeout(resolve, LOAD_AT_THE_LATEST);
});

/** Plotly is large. As a script with a URL, it is compiled while the page goes on working. */
function loadPlotly() {
  const source = new Blob([byId("plotly").textContent], { type: "text/javascript;charset=utf-8" });
  return new Promise((resolve) => {
    document.body.append(element("script", { src: URL.createObjectURL(source), load: resolve }));
  });
}

/** Charts are drawn one after the other, with a pause in which the page can answer the reader. */
let queue = chartsAreWanted.then(loadPlotly);
const pause = () => new Promise((resolve) => setTimeout(resolve));

function axis({ title, ...options }) {
  return {
    title: { text: title && escaped(title), standoff: 8 },
    zeroline: false,
    automargin: true,
    fixedrange: true,
    exponentformat: "B",
    separatethousands: true,
    ...options,
  };
}

async function draw(chart, traces, { xaxis = {}, yaxis = {}, ...layout }) {
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    separators: DECIMAL_MARK + GROUP_MARK,
    margin: { l: 10, r: 10, t: 12, b: 10 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    dragmode: false,
    hoverlabel: { bgcolor: "white", font: { color: "black" }, align: "left" },
  };
  const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: false };
  await Plotly.newPlot(
    chart,
    traces,
    { ...style, xaxis: axis(xaxis), yaxis: axis(yaxis), ...layout },
    config,
  );
  chart.on(
    "plotly_click",
    ({ points: [point] }) => point.customdata && update({ home: point.customdata }),
  );
  chart.dataset.drawn = "";
}

/**
 * Draws Plotly `traces` in the element with this id, if the page has it. `layout` is Plotly's,
 * except that an axis's title is plain text. Resolves when the chart is drawn.
 */
export function plot(id, traces, layout = {}) {
  if (!byId(id)) return queue;
  queue = queue
    .then(pause)
    .then(() => draw(byId(id), traces, layout))
    .catch(reportError);
  return queue;
}

export function lineTrace(x, y, line = {}) {
  return {
    mode: "lines",
    x,
    y,
    hoverinfo: "skip",
    line: { color: COLORS.blue, width: 2, ...line },
  };
}

/** A shaded band between two curves, such as an estimate's uncertainty. */
export function bandTrace(x, low, high, color = COLORS.blue) {
  const outline = lineTrace([...x, ...[...x].reverse()], [...low, ...[...high].reverse()], {
    width: 0,
  });
  return { ...outline, fill: "toself", fillcolor: color, opacity: 0.2, showlegend: false };
}

/** A dot for each listing, at its fields `x` and `y`. A click opens the home. */
export function listingDots(all, x, y, marker = {}) {
  const listings = evenSample(all, MOST_DOTS);
  const isCrowded = listings.length > 300;
  const describe = ({ name, price, estimate }) =>
    `${escaped(name.slice(0, 45))}<br>${money(price)}, estimate ${about(estimate)}`;
  return {
    mode: "markers",
    x: listings.map((listing) => listing[x]),
    y: listings.map((listing) => listing[y]),
    customdata: listings.map((listing) => listing.key),
    text: listings.map(describe),
    hoverinfo: "text",
    marker: {
      color: COLORS.blue,
      size: isCrowded ? 4 : 7,
      opacity: isCrowded ? 0.35 : 0.7,
      ...marker,
    },
  };
}

// There is no time to redraw for paper, so each drawing is scaled to fit.
addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) svg.removeAttribute("viewBox");
});
