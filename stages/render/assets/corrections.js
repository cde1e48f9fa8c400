// "This is wrong": writes the line of corrections.csv that puts a listing right.

import { element } from "fairask/dom.js";
import { csvLine } from "fairask/download.js";
import { MARKET, parseNumber, withUnit } from "fairask/formats.js";

/** `takes` says how the reader's text is read. */
const CORRECTIONS = [
  { field: "area", label: withUnit("The area", MARKET.unit), takes: "number" },
  { field: "price", label: "The price", takes: "number" },
  { field: "rooms", label: "The number of rooms", takes: "number" },
  { field: "bedrooms", label: "The number of bedrooms", takes: "number" },
  { field: "bathrooms", label: "The number of bathrooms", takes: "number" },
  { field: "lot_area", label: withUnit("The lot's area", MARKET.unit), takes: "number" },
  { field: "year_built", label: "The year built", takes: "number" },
  { field: "neighborhood", label: "The neighbourhood", takes: "text" },
  { field: "property_type", label: "The type of home", takes: "text" },
  { field: "ignore", label: "It does not belong in this market" },
  { field: "same_as", label: "It is the same home as another listing", takes: "listing" },
  { field: "not_same_as", label: "It is not the same home as another listing", takes: "listing" },
];

/** Selects the text too, for browsers that keep the clipboard from a local file. */
function copy(output) {
  getSelection().selectAllChildren(output);
  navigator.clipboard?.writeText(output.textContent).catch(() => {});
}

export function correctionForm(listing) {
  const choice = element(
    "select",
    { name: "field" },
    CORRECTIONS.map(({ field, label }) => new Option(label, field)),
  );
  const input = element("input", { name: "value" });
  const caption = element("span", {});
  const valueLabel = element("label", {}, caption, input);
  const line = element("output", { class: "code" });
  const copyButton = element(
    "button",
    { type: "button", click: () => copy(line) },
    "Copy the line",
  );

  function draw() {
    const { field, takes } = CORRECTIONS[choice.selectedIndex];
    valueLabel.hidden = !takes;
    caption.textContent = takes === "listing" ? "The other's link or reference" : "Should be";
    const value = takes === "number" ? parseNumber(input.value) : input.value.trim();
    copyButton.disabled = Number.isNaN(value);
    line.textContent = Number.isNaN(value)
      ? "Write a number, or leave the field empty if it is unknown."
      : csvLine([listing.url ?? listing.id ?? listing.source_and_row, field, takes ? value : ""]);
  }

  draw();
  return element(
    "details",
    { class: "correction", input: draw },
    element("summary", {}, "This is wrong"),
    element(
      "div",
      { class: "controls" },
      element("label", {}, "What is wrong", choice),
      valueLabel,
    ),
    element(
      "p",
      { class: "quiet" },
      "Add this line to corrections.csv, under the header listing,field,value. ",
      "With “corrections: corrections.csv” in pipeline.yaml, every later run applies it.",
    ),
    element("div", { class: "controls" }, line, copyButton),
  );
}
