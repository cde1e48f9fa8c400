// The map of the homes that the filters select. `state.view` is "zoom_latitude_longitude".

import { groupBy, homes, placeOf } from "fairask/data.js";
import { byId, element, fill, svgElement } from "fairask/dom.js";
import { selection } from "fairask/filters.js";
import {
  about,
  counted,
  dotted,
  exactNumber,
  KM_PER_MILE,
  MARKET,
  money,
  number,
} from "fairask/formats.js";
import { listenForGestures } from "fairask/gestures.js";
import { toneOf } from "fairask/listing.js";
import { expandableList, homeEntry } from "fairask/lists.js";
import { hasPosition, project, streetMapUrl, unproject, worldKm } from "fairask/projection.js";
import { memoized, state, subscribe, update } from "fairask/state.js";
import { evenSample, median, quantiles } from "fairask/statistics.js";

const WORLD_PIXELS = 256; // at zoom 0, as on every web map
const [MIN_ZOOM, MAX_ZOOM] = [1, 20];
const MAX_FITTED_ZOOM = 16; // a few streets, so that a lone home has surroundings
const FIT_MARGIN = 50; // pixels
const PICK_RADIUS = 11; // pixels
const SPARSE_PIXELS_PER_SPOT = 1000; // with this much room for each, dots are drawn large
const PIXELS_PER_COUNT = 5000; // with less room for each, counts would cover the map
const LABEL_ROOM = { width: 130, height: 45 }; // pixels
const MOST_LABELS = 30;
const SAMPLE_SIZE = 2000; // spots; enough to find the middle of a market or of a place
/** In drawing order: what deserves a look lies on top. */
const TONES = ["off-market", "unjudged", "within", "suspect", "above", "below"];

const surface = byId("map-surface");
let size = { width: 0, height: 0 };
/** The view `{ x, y, zoom }` during a gesture. It enters the state when the gesture ends. */
let movingView = null;
/** `{ x, y, homes }` in pixels, for each spot that is drawn. */
let visibleSpots = [];

const positionOf = new Map();

function locateHomes() {
  const shared = new Map();
  for (const home of homes.filter(({ main }) => hasPosition(main))) {
    const key = `${home.main.latitude} ${home.main.longitude}`;
    if (!shared.has(key)) shared.set(key, project(home.main));
    positionOf.set(home, shared.get(key));
  }
}

/** The selected homes, grouped by position. */
const spots = memoized(
  () => [selection()],
  () => {
    const placed = selection().homes.filter((home) => positionOf.has(home));
    const groups = groupBy(placed, (home) => positionOf.get(home));
    return [...groups].map(([{ x, y }, here]) => ({ x, y, homes: here }));
  },
);

/** The span that holds the market, without a few far-off wrong positions. */
function mainSpan(values) {
  const [low, high] = quantiles(evenSample(values, SAMPLE_SIZE), 0.05, 0.95);
  const near = values.filter((value) => value >= 2 * low - high && value <= 2 * high - low);
  const [start, end] = [Math.min(...near), Math.max(...near)];

  return { middle: (start + end) / 2, length: end - start };
}

const fittedView = memoized(
  () => [spots(), size],
  () => {
    const points = spots().length ? spots() : [...positionOf.values()];
    const across = mainSpan(points.map(({ x }) => x));
    const down = mainSpan(points.map(({ y }) => y));
    const scale = Math.min(
      (size.width - FIT_MARGIN) / across.length,
      (size.height - FIT_MARGIN) / down.length,
    );
    const zoom = Math.min(Math.log2(scale / WORLD_PIXELS), MAX_FITTED_ZOOM);
    return { x: across.middle, y: down.middle, zoom };
  },
);

const limitZoom = (zoom) => Math.min(Math.max(zoom, MIN_ZOOM), MAX_ZOOM);

function currentView() {
  if (movingView) return movingView;
  const [zoom, latitude, longitude] = (state.view ?? "").split("_").map(Number);
  if (![zoom, latitude, longitude].every(Number.isFinite)) return fittedView();
  return { ...project({ latitude, longitude }), zoom: limitZoom(zoom) };
}

const scaleOf = (view) => WORLD_PIXELS * 2 ** view.zoom;

function toWorld(pixel, view) {
  return {
    x: view.x + (pixel.x - size.width / 2) / scaleOf(view),
    y: view.y + (pixel.y - size.height / 2) / scaleOf(view),
  };
}

function spotsInView(view) {
  const scale = scaleOf(view);
  return spots()
    .map((spot) => ({
      x: (spot.x - view.x) * scale + size.width / 2,
      y: (spot.y - view.y) * scale + size.height / 2,
      homes: spot.homes,
    }))
    .filter(({ x, y }) => x >= 0 && x <= size.width && y >= 0 && y <= size.height);
}

/** A path for each tone, in which a dot is a line of no length with round ends. */
function dotLayers(someSpots, diameter) {
  // Dots of one tone that would nearly cover each other are drawn once.
  const grid = diameter / 2;
  const layers = new Map(TONES.map((tone) => [tone, new Map()]));
  for (const spot of someSpots) {
    const cell = Math.round(spot.y / grid) * size.width + Math.round(spot.x / grid);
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

function markers() {
  const room = size.width * size.height;
  const diameter = room / visibleSpots.length > SPARSE_PIXELS_PER_SPOT ? 10 : 5;
  const single = visibleSpots.filter((spot) => spot.homes.length === 1);
  const shared = visibleSpots.filter((spot) => spot.homes.length > 1);
  const hasRoomForCounts = room / shared.length > PIXELS_PER_COUNT;
  return [
    ...dotLayers(single, diameter),
    ...(hasRoomForCounts ? shared.map(countMarker) : dotLayers(shared, 1.6 * diameter)),
  ];
}

/** With no streets, the names of the largest places give the bearings. */
function placeLabels() {
  const places = groupBy(evenSample(visibleSpots, SAMPLE_SIZE), (spot) =>
    placeOf(spot.homes[0].main),
  );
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
function scaleBar(view) {
  const kmPerUnit = MARKET.distance_unit === "mi" ? KM_PER_MILE : 1;
  const unitsPerPixel = worldKm(unproject(view).latitude) / scaleOf(view) / kmPerUnit;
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

function countNote() {
  const countHomes = (some) => some.reduce((sum, spot) => sum + spot.homes.length, 0);
  const [inView, placed] = [countHomes(visibleSpots), countHomes(spots())];
  const unplaced = selection().homes.length - placed;
  return dotted([
    `${counted(inView, "home")} in view`,
    placed > inView && `${number(placed - inView)} outside it`,
    unplaced > 0 && `${number(unplaced)} with no position, only in the table`,
  ]);
}

function drawMap() {
  if (!size.width) return;
  const view = currentView();
  visibleSpots = spotsInView(view);
  const drawing = surface.firstElementChild;
  drawing.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  fill(drawing, markers(), placeLabels(), scaleBar(view));
  for (const key of byId("map").querySelectorAll(".key")) {
    key.hidden = !drawing.querySelector(`.${key.dataset.tone}`);
  }
  byId("map-note").textContent = countNote();
  byId("map-streets").href = streetMapUrl(unproject(view), view.zoom, false);
  byId("map-picked").hidden = true;
}

function moveTo(view) {
  movingView = view;
  requestAnimationFrame(drawIfMoved);
}

const drawIfMoved = memoized(() => [movingView], drawMap);

function pan(dx, dy) {
  const view = currentView();
  moveTo({ ...view, x: view.x - dx / scaleOf(view), y: view.y - dy / scaleOf(view) });
}

/** Keeps the ground under `pixel` in its place. */
function zoom(levels, pixel = { x: size.width / 2, y: size.height / 2 }) {
  const before = currentView();
  const after = { ...before, zoom: limitZoom(before.zoom + levels) };
  const [from, to] = [toWorld(pixel, before), toWorld(pixel, after)];
  moveTo({ ...after, x: after.x + from.x - to.x, y: after.y + from.y - to.y });
}

function finish(mergeName) {
  if (!movingView) return;
  const { latitude, longitude } = unproject(movingView);
  const view = [movingView.zoom.toFixed(2), latitude.toFixed(6), longitude.toFixed(6)].join("_");
  movingView = null;
  update({ view }, mergeName);
}

/** Nearest first. */
function homesNear(pixel) {
  const distanceTo = ({ x, y }) => Math.hypot(x - pixel.x, y - pixel.y);
  return visibleSpots
    .filter((spot) => distanceTo(spot) <= PICK_RADIUS)
    .sort((a, b) => distanceTo(a) - distanceTo(b))
    .flatMap((spot) => spot.homes);
}

function hover(pixel) {
  const near = homesNear(pixel);
  const describe = ({ name, price, estimate }) =>
    `${name}\n${money(price)}, estimate ${about(estimate)}`;
  surface.classList.toggle("over-home", near.length > 0);
  if (near.length > 1) surface.title = counted(near.length, "home");
  else surface.title = near.length ? describe(near[0].main) : "";
}

/** Opens the home under the pointer, or lists them if there are several. */
function pick(pixel) {
  const near = homesNear(pixel).map(({ main }) => main);
  const box = byId("map-picked");
  box.hidden = near.length < 2;
  if (near.length === 1) update({ home: near[0].key });
  if (box.hidden) return;
  const hide = () => box.setAttribute("hidden", "");
  fill(
    box,
    element("button", { class: "close", "aria-label": "Close this list", click: hide }, "×"),
    element("h3", {}, `${counted(near.length, "home")} here`),
    expandableList(near, (listing) => homeEntry(listing), 20),
  );
  box.scrollIntoView({ block: "nearest" });
}

function listHomesInView() {
  const corner = (x, y) => unproject(toWorld({ x, y }, currentView()));
  const corners = [corner(0, size.height), corner(size.width, 0)];
  const degrees = corners.flatMap(({ latitude, longitude }) => [latitude, longitude]);
  update({ bounds: degrees.map((value) => value.toFixed(5)).join("_"), page: "" });
  byId("count").scrollIntoView();
  byId("count").focus();
}

export function startMap() {
  locateHomes();
  listenForGestures(surface, { pan, zoom, finish, pick, hover });
  for (const [id, levels] of Object.entries({ "zoom-in": 1, "zoom-out": -1 })) {
    byId(id).addEventListener("click", () => {
      zoom(levels);
      finish();
    });
  }
  byId("map-reset").addEventListener("click", () => update({ view: "" }));
  byId("map-list").addEventListener("click", listHomesInView);
  new ResizeObserver(() => {
    size = { width: surface.clientWidth, height: surface.clientHeight };
    drawMap();
  }).observe(surface);
  subscribe(() => [spots(), state.view], drawMap);
}
