// The straight line's controls. Sliders and playback set one tried line, and all is drawn from it.

import { listings, model } from "fairask/data.js";
import { byId } from "fairask/dom.js";
import {
  columnInWords,
  exactMoney,
  exactNumber,
  formatter,
  money,
  number,
  parseNumber,
  signedPercent,
} from "fairask/formats.js";
import { columnUnit, drawLineCharts } from "fairask/line_charts.js";
import { costOf, descentPath, reachOf } from "fairask/line_math.js";
import { median } from "fairask/statistics.js";

const PERFECT_FIT = 1e-12; // a cost that is only rounding, beside which a percentage means nothing
const SLIDER_END = 100; // the sliders run from minus this to plus this, with the best line at 0
/** Milliseconds between steps. Most of a descent happens early, so playback starts slowly. */
const PLAYBACK = { first: 700, shrink: 0.85, least: 30 };

const fit = model.line;

const costInWords = formatter({ maximumSignificantDigits: 4 });

/** Whole units from 1,000 up, cents from 1 up, and below that four digits. */
function asShown(amount) {
  if (Math.abs(amount) < 1) return Number(amount.toPrecision(4));
  return Number(amount.toFixed(Math.abs(amount) < 1000 ? 2 : 0));
}

const equationMoney = (amount) => exactMoney(asShown(amount));

function equation({ slope, intercept }) {
  const verb = slope < 0 ? "take off" : "add";
  const each = `${columnUnit() || "unit"} of ${columnInWords(fit.column)}`;
  return `Start from ${equationMoney(intercept)} and ${verb} ${equationMoney(Math.abs(slope))} for each ${each}.`;
}

/** Worked out from the figures as they are shown, so that a reader's calculator agrees. */
function examplePrice({ slope, intercept }) {
  const price =
    asShown(intercept) + asShown(slope) * (parseNumber(byId("line-x").value) ?? Number.NaN);
  return price > 0 ? money(price) : "no price";
}

function costBesideFit(tried) {
  const cost = costOf(tried);
  const excess = cost / costOf(fit) - 1;
  const isNotable = costOf(fit) > PERFECT_FIT && Math.abs(excess) >= 0.005; // shows as 1% or more
  return costInWords(cost) + (isNotable ? ` (${signedPercent(excess)} against the fit)` : "");
}

export async function startLine() {
  const path = descentPath();
  const reach = reachOf(path);
  let tried = fit;
  let timer = null;
  let showOnCharts = null;

  function draw() {
    byId("equation").textContent = equation(tried);
    byId("line-price").value = examplePrice(tried);
    byId("cost").value = costBesideFit(tried);
    for (const key of ["slope", "intercept"]) {
      byId(key).value = (SLIDER_END * (tried[key] - fit.best[key])) / reach[key];
      byId(key).setAttribute("aria-valuetext", equationMoney(tried[key]));
    }
    const position = tried.step == null ? "The start" : `Step ${number(tried.step)}`;
    byId("descent-step").value = path.includes(tried) ? position : "";
    byId("play").textContent = timer ? "Pause" : "Play the descent";
    showOnCharts?.(tried);
  }

  function show(line) {
    clearTimeout(timer);
    timer = null;
    tried = line;
    draw();
  }

  /** After the last step, or from a line that is not on the path, the descent starts again. */
  const nextIndex = () => (path.indexOf(tried) + 1) % path.length;

  function play() {
    const index = nextIndex();
    const delay = Math.max(PLAYBACK.least, PLAYBACK.first * PLAYBACK.shrink ** index);
    tried = path[index];
    timer = index < path.length - 1 ? setTimeout(play, delay) : null;
    draw();
  }

  for (const key of ["slope", "intercept"]) {
    byId(key).addEventListener("input", ({ target }) => {
      const value = fit.best[key] + (reach[key] * target.valueAsNumber) / SLIDER_END;
      show({ slope: tried.slope, intercept: tried.intercept, [key]: value });
    });
  }
  byId("play").addEventListener("click", () => (timer ? show(tried) : play()));
  byId("step").addEventListener("click", () => show(path[nextIndex()]));
  byId("back-to-fit").addEventListener("click", () => show(fit));
  byId("line-x").addEventListener("input", draw);

  const usual = median(listings.map(({ x }) => x).filter((x) => x != null));
  byId("line-x").value = exactNumber(Number(usual.toPrecision(2)));
  byId("fit-equation").textContent = `${equation(fit)} Its cost is ${costInWords(costOf(fit))}.`;
  draw();
  showOnCharts = await drawLineCharts(path, reach);
  if (tried !== fit) draw();
}
