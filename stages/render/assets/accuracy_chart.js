// The chart of estimates against prices.

import { COLORS, lineTrace, listingDots, plot } from "fairask/charts.js";
import { listings } from "fairask/data.js";
import { CURRENCY_SIGN, withUnit } from "fairask/formats.js";
import { quantiles } from "fairask/statistics.js";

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
