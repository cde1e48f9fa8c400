// The comparative market analysis: ticking a comparable updates the grid, the map and the value.

import { byId } from "fairask/dom.js";
import { about, counted, MISSING } from "fairask/formats.js";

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

function update() {
  showIndicatedValue();
  showTickedHomes();
}

byId("choice").addEventListener("change", update);
update();
