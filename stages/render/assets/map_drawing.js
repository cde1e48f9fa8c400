// The map's SVG elements. A spot is `{ x, y, homes }`, in pixels from the top left corner.

import { groupBy, placeOf } from "fairask/data.js";
import { svgElement } from "fairask/dom.js";
import { exactNumber, KM_PER_MILE, MARKET } from "fairask/formats.js";
import { toneOf } from "fairask/listing.js";
import { evenSample, median } from "fairask/statistics.js";

const SPARSE_PIXELS_PER_SPOT = 1000; // with this much room for each, dots are drawn large
const COUNT_ROOM = 30; // pixels; a count is drawn only where the spot has this much to itself

const LABEL_ROOM = { width: 130, height: 45 }; // pixels
const MOST_LABELS = 30;
const SAMPLE_SIZE = 2000; // spots; enough to find the middle of a place
/** In drawing order: what deserves a look lies on top. */
const TONES = ["off-market", "unjudged", "within", "suspect", "above", "below"];

/** The number of the square with this side that a spot lies in. */
function gridCell({ x, y }, side, size) {
  return Math.round(y / side) * size.width + Math.round(x / side);
}

/** A path for each tone, in which a dot is a line of no length with round ends. */
function dotLayers(spots, diameter, size) {
  // Dots of one tone that would nearly cover each other are drawn once.

  const layers = new Map(TONES.map((tone) => [tone, new Map()]));
  for (const spot of spots) {
    const cell = gridCell(spot, diameter / 2, size);
    for (const { main } of spot.homes) layers.get(toneOf(main)).set(cell, spot);
  }
  return [...layers].map(([tone, dots]) => {
    const d = [...dots.values()].map(({ x, y }) => `M${Math.round(x)} ${Math.round(y)}h0`).join("");
    return d && svgElement("path", { class: `dots ${tone}`, "stroke-width": diameter, d });
  });
}

/** A ring with the number of homes. It takes the tone of the one that most deserves a look. */
function countMarker({ x, y, homes: here }) {
  const tone = TONES.findLast((name) => here.some(({ main }) => toneOf(main) === name));
  return svgElement(
    "g",
    { class: `shared ${tone}`, transform: `translate(${x} ${y})` },
    svgElement("circle", { r: here.length < 100 ? 9 : 13 }),
    svgElement("text", {}, String(here.length)),
  );
}

export function markers(spots, size) {
  const room = size.width * size.height;
  const diameter = room / spots.length > SPARSE_PIXELS_PER_SPOT ? 10 : 5;
  const single = spots.filter((spot) => spot.homes.length === 1);
  const shared = spots.filter((spot) => spot.homes.length > 1);
  const cellOf = (spot) => gridCell(spot, COUNT_ROOM, size);
  const spotsByCell = groupBy(spots, cellOf);
  const hasRoom = (spot) => spotsByCell.get(cellOf(spot)).length === 1;
  const crowded = shared.filter((spot) => !hasRoom(spot));
  return [
    ...dotLayers(single, diameter, size),
    ...dotLayers(crowded, 1.6 * diameter, size),
    ...shared.filter(hasRoom).map(countMarker),
  ];
}

/** With no streets, the names of the largest places give the bearings. */
export function placeLabels(spots) {
  const places = groupBy(evenSample(spots, SAMPLE_SIZE), (spot) => placeOf(spot.homes[0].main));
  const largestFirst = [...places]
    .filter(([name]) => name)
    .sort(([, a], [, b]) => b.length - a.length);
  if (largestFirst.length < 2) return [];
  const labels = [];
  for (const [name, members] of largestFirst.slice(0, MOST_LABELS)) {
    const x = median(members.map((spot) => spot.x));
    const y = median(members.map((spot) => spot.y)) - 14; // clear of a dot in that very spot
    const overlaps = (other) =>
      Math.abs(other.x - x) < LABEL_ROOM.width && Math.abs(other.y - y) < LABEL_ROOM.height;
    if (!labels.some(overlaps)) labels.push({ x, y, name });
  }
  return labels.map(({ x, y, name }) =>
    svgElement("text", { class: "place", x, y }, name.slice(0, 24)),
  );
}

/** A bar of 1, 2 or 5 times a power of ten, in the country's unit, at most 120 pixels long. */
export function scaleBar(kmPerPixel, size) {
  const kmPerUnit = MARKET.distance_unit === "mi" ? KM_PER_MILE : 1;
  const unitsPerPixel = kmPerPixel / kmPerUnit;
  const longest = 120 * unitsPerPixel;
  const power = 10 ** Math.floor(Math.log10(longest));
  const length = [5, 2, 1].map((factor) => factor * power).find((one) => one <= longest) ?? power;
  return svgElement(
    "g",
    { class: "scale", transform: `translate(12 ${size.height - 12})` },
    svgElement("path", { d: `M0 -5v5h${length / unitsPerPixel}v-5` }),
    svgElement("text", { x: 5, y: -5 }, `${exactNumber(length)} ${MARKET.distance_unit}`),
  );
}
