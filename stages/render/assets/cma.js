// The comparative market analysis: ticking a comparable updates the grid, the map and the value.

import { byId } from "fairask/dom.js";
import { about, counted, exactNumber, KM_PER_MILE, MARKET, MISSING } from "fairask/formats.js";

const MAP_REACH = 125; // from the map's centre to its farthest ticked home, in the drawing's units
const LEAST_REACH_KM = 0.1; // so that homes in one building do not make a map of a few metres

const boxes = [...document.querySelectorAll(".candidate input")];

function median(sorted) {
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

function showIndicatedValue() {
  const ticked = boxes.filter((box) => box.checked);
  const prices = ticked.map((box) => Number(box.dataset.adjusted)).sort((a, b) => a - b);
  const value = prices.length ? about(median(prices)) : MISSING;
  byId("indicated").textContent = value;
  byId("indicated-in-list").textContent = value;

  const span = prices.length > 1 ? `: ${about(prices[0])} to ${about(prices.at(-1))}` : "";
  byId("indicated-basis").textContent = prices.length
    ? `The median of ${counted(prices.length, "adjusted price")}${span}`
    : "Tick at least one comparable";
}

function showTickedHomes() {
  for (const { value, checked } of boxes) {
    for (const cell of document.querySelectorAll(`[data-comparable="${value}"]`)) {
      cell.hidden = !checked;
    }
    document.querySelector(`[data-dot="${value}"]`)?.classList.toggle("unused", !checked);
  }
  for (const grid of document.querySelectorAll(".grid")) {
    const columns = grid.querySelectorAll("thead [data-comparable]:not([hidden])").length;
    grid.hidden = columns === 0;
    grid.style.setProperty("--columns", columns);
  }
}

/** Scales the map to the ticked homes, with a circle at a round distance. */
function drawMap() {
  const offset = (dot) => [Number(dot.dataset.east), Number(dot.dataset.north)];
  const ticked = [...document.querySelectorAll(".dot:not(.unused)")];
  const reachKm = Math.max(LEAST_REACH_KM, ...ticked.map((dot) => Math.hypot(...offset(dot))));
  for (const dot of document.querySelectorAll(".dot")) {
    const [x, y] = offset(dot).map((km) => (km * MAP_REACH) / reachKm);
    dot.setAttribute("transform", `translate(${x} ${-y})`); // a drawing's y runs downward
  }

  const reach = MARKET.distance_unit === "mi" ? reachKm / KM_PER_MILE : reachKm;
  const power = 10 ** Math.floor(Math.log10(reach));
  const ring = power * ([5, 2].find((step) => step * power <= reach) ?? 1);
  byId("ring").setAttribute("r", (MAP_REACH * ring) / reach);
  byId("ring-label").textContent = `${exactNumber(ring)}\xa0${MARKET.distance_unit}`;
  byId("map").hidden = false;
}

function update() {
  showIndicatedValue();
  showTickedHomes();
  if (byId("map")) drawMap();
}

byId("choice").addEventListener("change", update);
update();
