// The straight line: its scatter, the descent that found it, and sliders to try another.

const precise = formatter({ maximumSignificantDigits: 4 });

// The cost of the scaled line w·x + b follows from five means, whatever the number of homes.
function costOf({ moments: { xx, x, xy, y, yy } }, w, b) {
  return Math.max(0, (w * w * xx + 2 * w * b * x + b * b - 2 * w * xy - 2 * b * y + yy) / 2);
}

function inRealUnits({ x, y }, w, b) {
  const slope = (w * y.scale) / x.scale;
  return { slope, intercept: y.offset + b * y.scale - slope * x.offset };
}

function inScaledUnits({ x, y }, slope, intercept) {
  return { w: (slope * x.scale) / y.scale, b: (intercept + slope * x.offset - y.offset) / y.scale };
}

function startPriceBox({ homes, model: { line } }) {
  const box = byId("line-x");
  box.value = Number(quantile(homes.map((home) => home.x).filter((x) => x != null), 0.5).toPrecision(2));
  box.oninput = () => {
    const price = line.intercept + line.slope * box.valueAsNumber;
    byId("line-price").value = price > 0 ? money(price) : "no price";
  };
  box.oninput();
}

async function drawLine({ homes, descent, model: { line } }) {
  const points = homes.filter((home) => home.x != null && home.price != null);
  const fitted = points.filter((home) => !home.outlier);
  // The axes reach a little past the fitted homes, and not out to every typing error.
  const reach = (field) => Math.min(quantile(points.map((home) => home[field]), 1), 1.5 * quantile(fitted.map((home) => home[field]), 0.998));
  const xs = [Math.min(0, quantile(fitted.map((home) => home.x), 0)), 1.04 * reach("x")];
  const ys = (slope, intercept) => xs.map((x) => intercept + slope * x);
  const scatter = (some, marker) => dots(evenSample(some, MOST_DOTS), (home) => home.x, (home) => home.price, marker);
  const unit = line.column.endsWith("area") && MARKET.unit ? ` (${MARKET.unit})` : "";
  await plot("line-chart", [
    stroke(xs, ys(line.slope, line.intercept), { color: tone("ink") }),
    scatter(fitted),
    scatter(points.filter((home) => home.outlier), { color: tone("above"), symbol: "x", size: 7, opacity: 0.9 }),
  ].map((trace, index) => ({ ...trace, zorder: index ? 0 : 1 })), {
    xaxis: { title: sentenceCase(line.column.replaceAll("_", " ")) + unit, range: xs },
    yaxis: { title: "Price", range: [0, 1.05 * reach("price")] },
  });
  const spans = await drawContours(line, descent);

  function move() {
    const slope = line.slope + (spans.slope * byId("slope").value) / 100;
    const intercept = line.intercept + (spans.intercept * byId("intercept").value) / 100;
    const { w, b } = inScaledUnits(line, slope, intercept);
    const cost = costOf(line, w, b);
    const excess = line.best.cost > 1e-12 ? cost / line.best.cost - 1 : 0;
    byId("slope-value").value = money(slope);
    byId("intercept-value").value = money(intercept);
    byId("cost").value = precise(cost) + (excess > 0.005 ? ` (${percent(excess)} on the best)` : "");
    Plotly.restyle("line-chart", { y: [ys(slope, intercept)] }, 0);
    Plotly.restyle("contour-chart", { x: [[slope]], y: [[intercept]] }, 2);
  }
  byId("sliders").oninput = move;
  byId("sliders").onreset = () => setTimeout(move);
  move();
}

async function drawContours(line, descent) {
  const path = [inRealUnits(line, 0, 0), ...descent.w.map((w, step) => inRealUnits(line, w, descent.b[step]))];
  const { xx, x, yy, y } = line.moments;
  const spread = Math.sqrt(yy - y * y) * line.y.scale;
  const least = { slope: spread / (Math.sqrt(xx - x * x) * line.x.scale) / 2, intercept: spread };
  const span = (key) => 1.2 * Math.max(least[key], ...path.map((point) => Math.abs(point[key] - line.best[key])));
  const grid = (key) => Array.from({ length: 81 }, (_, index) => line.best[key] + span(key) * (index / 40 - 1));
  const [slopes, intercepts] = [grid("slope"), grid("intercept")];
  const height = (slope, intercept) => {
    const { w, b } = inScaledUnits(line, slope, intercept);
    return Math.sqrt(Math.max(0, costOf(line, w, b) - line.best.cost)); // so that rings are evenly spaced
  };
  const walk = stroke(path.map(({ slope }) => slope), path.map(({ intercept }) => intercept), { color: tone("above") });
  await plot("contour-chart", [
    {
      type: "contour", x: slopes, y: intercepts, z: intercepts.map((intercept) => slopes.map((slope) => height(slope, intercept))),
      colorscale: [[0, "#9dbccb"], [0.5, "#e6eef1"], [1, tone("paper")]], showscale: false, ncontours: 16, line: { color: "white" }, hoverinfo: "skip",
    },
    { ...walk, mode: "lines+markers", marker: { size: 4 } },
    { mode: "markers", x: [line.slope], y: [line.intercept], hoverinfo: "skip", marker: { color: tone("ink"), size: 10 } },
  ], {
    xaxis: { title: "Slope", range: [slopes[0], slopes.at(-1)] },
    yaxis: { title: "Intercept", range: [intercepts[0], intercepts.at(-1)] },
  });
  return { slope: span("slope"), intercept: span("intercept") };
}

// A cost that has settled should look flat, however closely it is measured.
function atLeastOnePercent(costs) {
  const [low, high] = [Math.min(...costs), Math.max(...costs)];
  const margin = Math.max(0.05 * (high - low), 0.005 * high, 0.001);
  return [Math.max(0, low - margin), high + margin];
}

async function drawCosts({ descent: { step, cost }, model: { line } }) {
  const [steps, costs] = [[0, ...step.map((done) => done + 1)], [costOf(line, 0, 0), ...cost]];
  const split = Math.max(1, steps.findIndex((done) => done >= steps.at(-1) / 5));
  const curve = (id, start, end) =>
    plot(id, [{ ...stroke(steps.slice(start, end), costs.slice(start, end)), hoverinfo: "x+y" }], {
      xaxis: { title: "Step", tickformat: ",d", dtick: steps.slice(start, end).at(-1) < 8 ? 1 : undefined },
      yaxis: { tickformat: ".4~g", range: atLeastOnePercent(costs.slice(start, end)) },
    });
  await curve("cost-start-chart", 0, split + 1);
  await curve("cost-end-chart", Math.min(split, steps.length - 2));
}
