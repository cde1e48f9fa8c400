// The charts of the market over time. `plot` skips each one that the page does not have.

import { bandTrace, COLORS, lineTrace, plot } from "fairask/charts.js";
import { byId } from "fairask/dom.js";
import { CURRENCY_SIGN, MARKET, withUnit } from "fairask/formats.js";

const MOST_MARKERS = 30; // more would hide the line
const MOST_TICKS = 6; // as many dates as fit side by side on a phone

export function drawTrends() {
  const { unit, periods, arrivals, first_read } = JSON.parse(byId("trends-data").textContent);
  drawIndex(
    periods.filter(({ index }) => index != null),
    unit,
  );
  drawMedians(periods, unit);
  drawCounts(periods, unit);
  drawSurvival(arrivals, first_read);
}

const column = (periods, name) => periods.map((period) => period[name]);

/** A line through one column of the periods. */
function series(periods, name, label, color) {
  return {
    ...lineTrace(column(periods, "date"), column(periods, name), { color }),
    mode: periods.length > MOST_MARKERS ? "lines" : "lines+markers",
    marker: { size: 5 },
    connectgaps: true,
    name: label,
    hoverinfo: "x+y+name",
  };
}

function overTime(periods, unit, yaxis, layout = {}) {
  const step = Math.ceil(periods.length / MOST_TICKS);
  const xaxis = {
    type: "date",
    showgrid: false,
    tickvals: column(periods, "date").filter((_, position) => position % step === 0),
    tickformat: unit === "week" ? "%-d %b\n%Y" : "%b\n%Y",
    hoverformat: unit === "week" ? "Week of %-d %b %Y" : "%b %Y",
  };
  return { xaxis, yaxis: { hoverformat: ",.0f", ...yaxis }, hovermode: "x", ...layout };
}

function drawIndex(periods, unit) {
  const [dates, low, high] = ["date", "index_low", "index_high"].map((name) =>
    column(periods, name),
  );
  // At least ten points tall, so that a flat market looks flat.
  const range = [Math.min(95, ...low) - 1, Math.max(105, ...high) + 1];
  plot(
    "index-chart",
    [bandTrace(dates, low, high), series(periods, "index", "Index", COLORS.blue)],
    overTime(periods, unit, { title: "Index", range, hoverformat: ".1f" }),
  );
}

/** Both axes span the same shares of their first value, so that the two slopes can be compared. */
function drawMedians(periods, unit) {
  const stated = (name) => column(periods, name).filter((value) => value != null);
  const [prices, perArea] = [stated("median_price"), stated("median_price_per_area")];
  const shares = [prices, perArea].flatMap((values) => values.map((value) => value / values[0]));
  const span = [Math.min(0.95, ...shares) - 0.01, Math.max(1.05, ...shares) + 0.01];
  const range = (values) => span.map((share) => share * values[0]);

  const price = MARKET.deal === "rent" ? "Rent" : "Price";
  const traces = [series(periods, "median_price", `${price} (left)`, COLORS.blue)];
  const layout = {};
  if (perArea.length) {
    const label = `Per ${MARKET.unit || "unit of area"} (right)`;
    traces.push({ ...series(periods, "median_price_per_area", label, COLORS.orange), yaxis: "y2" });
    layout.showlegend = true;
    layout.yaxis2 = {
      overlaying: "y",
      side: "right",
      range: range(perArea),
      tickmode: "auto",
      showgrid: false,
      automargin: true,
      fixedrange: true,
      hoverformat: ",.4~r",
    };
  }
  const yaxis = { title: withUnit(price, CURRENCY_SIGN), range: range(prices) };
  plot("median-chart", traces, overTime(periods, unit, yaxis, layout));
}

function drawCounts(periods, unit) {
  const homes = { title: "Homes", rangemode: "tozero" };
  const sales = series(periods, "prices", "Homes", COLORS.blue);
  plot("sales-chart", [sales], overTime(periods, unit, homes));

  const read = periods.filter(({ on_offer }) => on_offer != null);
  const supply = series(read, "on_offer", "On offer", COLORS.blue);
  plot("supply-chart", [supply], overTime(read, unit, homes));

  // Nothing can come or go before the first read, so the first period is only partly seen.
  const whole = read.slice(1);
  const turnover = [
    series(whole, "new", "New", COLORS.green),
    series(whole, "gone", "Gone", COLORS.grey),
    series(whole, "price_cuts", "Price cuts", COLORS.orange),
  ];
  plot("turnover-chart", turnover, overTime(whole, unit, homes, { showlegend: true }));
}

function drawSurvival(arrivals, firstRead) {
  const curve = ({ days, remaining }, name, line) => ({
    ...lineTrace(days, remaining, line),
    name,
    hoverinfo: "x+y",
  });
  const traces = [
    curve(arrivals, "New homes"),
    curve(firstRead, "There at the first read", { color: COLORS.grey, dash: "dot" }),
  ];
  plot("survival-chart", traces, {
    xaxis: { title: "Days since first seen", showgrid: false },
    yaxis: { title: "Still on the market", range: [0, 1.02], tickformat: ".0%", dtick: 0.25 },
    showlegend: true,
  });
}
