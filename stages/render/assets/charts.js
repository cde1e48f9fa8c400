// What all charts share, and the two simple ones.

const MOST_DOTS = 3000; // more would slow the page and show no more
const tone = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// Plotly reads some HTML in its labels.
const inert = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function evenSample(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, index) => items[Math.floor((index * items.length) / most)]);
}

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

function separators() {
  const parts = new Intl.NumberFormat(MARKET.locale, { numberingSystem: "latn" }).formatToParts(12345.6);
  return ["decimal", "group"].map((type) => parts.find((part) => part.type === type)?.value ?? "").join("");
}

function plot(id, traces, { xaxis, yaxis, ...layout }) {
  const axis = ({ title, ...rest }) => ({
    title: { text: title && inert(title), standoff: 8 },
    gridcolor: tone("rule"), zeroline: false, automargin: true, fixedrange: true, exponentformat: "B", ...rest,
  });
  const chart = byId(id);
  const isNew = !chart.data;
  const drawn = Plotly.react(chart, traces, {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: tone("quiet") },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", separators: separators(),
    margin: { l: 10, r: 10, t: 12, b: 10 }, showlegend: false, hovermode: "closest", dragmode: false,
    hoverlabel: { bgcolor: "white", bordercolor: tone("rule"), font: { color: tone("ink") }, align: "left" },
    xaxis: axis(xaxis), yaxis: axis(yaxis), ...layout,
  }, { displayModeBar: false, responsive: true, showTips: false, doubleClick: false });
  if (isNew) chart.on("plotly_click", ({ points: [point] }) => point.customdata && openHome(point.customdata));
  return drawn;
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

function dots(homes, x, y, marker) {
  return {
    mode: "markers", x: homes.map(x), y: homes.map(y), customdata: homes.map((home) => home.row),
    text: homes.map((home) => `${inert(home.name.slice(0, 45))}<br>${money(home.price)}, estimate ${about(home.estimate)}`),
    hoverinfo: "text", marker: { color: tone("accent"), size: homes.length > 300 ? 4 : 7, opacity: homes.length > 300 ? 0.35 : 0.7, ...marker },
  };
}

const stroke = (x, y, line) => ({ mode: "lines", x, y, hoverinfo: "skip", line: { color: tone("accent"), width: 2, ...line } });

function drawTrend({ model }) {
  const { trend } = model.pays;
  const trace = stroke(trend.map(({ date }) => date), trend.map(({ index }) => index));
  const indices = trace.y;
  // At least ten points tall, so that a flat market looks flat.
  const range = [Math.min(95, ...indices) - 1, Math.max(105, ...indices) + 1];
  return plot("trend-chart", [{ ...trace, hoverinfo: "x+y" }], { xaxis: { showgrid: false }, yaxis: { range, hoverformat: ".1f" } });
}

function drawAccuracy({ homes }) {
  const priced = evenSample(homes.filter((home) => home.price > 0 && home.estimate > 0), MOST_DOTS);
  const values = priced.filter((home) => !home.outlier).flatMap((home) => [home.price, home.estimate]);
  const ends = [0.8 * quantile(values, 0.001), 1.25 * quantile(values, 0.999)];
  const decades = Array.from({ length: 14 }, (_, power) => 10 ** power);
  const tickvals = ends[1] / ends[0] > 8 ? decades.flatMap((ten) => [ten, 2 * ten, 5 * ten]) : undefined;
  const axis = { type: "log", range: ends.map(Math.log10), tickvals, ticktext: tickvals?.map(compact), tickformat: "~s" };
  const traces = [dots(priced, (home) => home.price, (home) => home.estimate), stroke(ends, ends, { color: tone("ink"), width: 1 })];
  return plot("accuracy-chart", traces, { xaxis: { ...axis, title: "Price" }, yaxis: { ...axis, title: "Estimate" } });
}
