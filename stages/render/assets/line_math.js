// The straight line in its two forms: `{ slope, intercept }` in real units, and `{ w, b }` on the
// scaled values that gradient descent works with.

import { descent, model } from "fairask/data.js";

const { line } = model;

export function inRealUnits({ w, b }) {
  const slope = (w * line.y.scale) / line.x.scale;
  return { slope, intercept: line.y.offset + b * line.y.scale - slope * line.x.offset };
}

function inScaledUnits({ slope, intercept }) {
  return {
    w: (slope * line.x.scale) / line.y.scale,
    b: (intercept + slope * line.x.offset - line.y.offset) / line.y.scale,
  };
}

/** Half the mean squared error. It follows from five means, whatever the number of homes. */
export function costOf(realLine) {
  const { w, b } = inScaledUnits(realLine);
  const { xx, x, xy, y, yy } = line.moments;
  return Math.max(0, (w * w * xx + 2 * w * b * x + b * b - 2 * w * xy - 2 * b * y + yy) / 2);
}

/** The rows of cost_history.csv for one fit. */
export const historyOf = (name) => descent.filter((row) => row.model === name);

/** The lines that the descent passed through. The start has no `step`. */
export function descentPath() {
  const steps = historyOf("line").map((row) => ({ ...inRealUnits(row), step: row.step }));
  return [inRealUnits({ w: 0, b: 0 }), ...steps];
}

/** How far from the best line the sliders and the contour chart reach: past the whole descent. */
export function reachOf(path) {
  const { xx, x, yy, y } = line.moments;
  const priceDeviation = Math.sqrt(yy - y * y) * line.y.scale;
  const columnDeviation = Math.sqrt(xx - x * x) * line.x.scale;
  const least = { slope: priceDeviation / columnDeviation / 2, intercept: priceDeviation };
  const reach = (key) =>
    1.2 * Math.max(least[key], ...path.map((point) => Math.abs(point[key] - line.best[key]))) || 1;
  return { slope: reach("slope"), intercept: reach("intercept") };
}
