// The charts of the model's trend and of its accuracy.

import { COLORS, lineTrace, listingDots, plot } from "fairask/charts.js";
import { listings, model } from "fairask/data.js";
import { CURRENCY_SIGN, withUnit } from "fairask/formats.js";
import { quantiles } from "fairask/statistics.js";

export function drawTrend() {
  const dates = model.pays.trend.map(({ date }) => date);
  const indices = model.pays.trend.map(({ index }) => index);
  // At least ten points tall, so that a flat market looks flat.
  const range = [Math.min(95, ...indices) - 1, Math.max(105, ...indices) + 1];
  plot("trend-chart", [{ ...lineTrace(dates, indices), hoverinfo: "x+y" }], {
    xaxis: { showgrid: false },
    yaxis: { title: "Index", range, hoverformat: ".1f" },
  });
}

/** A logarithmic axis. Over a wide span its ticks are at 1, 2 and 5 times the powers of ten. */
function logAxis(low, high) {
  const axis = { type: "log", range: [low, high].map(Math.log10), tickformat: "~s" };
  if (high / low < 8) return axis;
  const powers = Array.from({ length: 14 }, (_, exponent) => 10 ** exponent);
  const tickvals = powers.flatMap((power) => [power, 2 * power, 5 * power]);
  const { format } = new Intl.NumberFormat("en", { notation: "compact" }); // as Plotly's own ticks
  return { ...axis, tickvals, ticktext: tickvals.map((value) => format(value)) };
}

export function drawAccuracy() {
  const priced = listings.filter(({ price, estimate }) => price > 0 && estimate > 0);
  const sound = priced.filter(({ outlier }) => !outlier);
  const [least, most] = quantiles(
    sound.flatMap(({ price, estimate }) => [price, estimate]),
    0.001,
    0.999,
  );
  const ends = [0.8 * least, 1.25 * most];
  const traces = [
    listingDots(priced, "price", "estimate"),
    lineTrace(ends, ends, { color: COLORS.grey, width: 1 }),
  ];
  plot("accuracy-chart", traces, {
    xaxis: { ...logAxis(...ends), title: withUnit("Price", CURRENCY_SIGN) },
    yaxis: { ...logAxis(...ends), title: withUnit("Estimate", CURRENCY_SIGN) },
  });
}
