// The map of the homes that the filters select. `state.view` is "zoom_latitude_longitude".

import { groupBy, homes } from "fairask/data.js";
import { byId, element, fill } from "fairask/dom.js";
import { selection } from "fairask/filters.js";
import { about, counted, dotted, money, number } from "fairask/formats.js";
import { listenForGestures } from "fairask/gestures.js";
import { expandableList, homeEntry } from "fairask/lists.js";
import { markers, placeLabels, scaleBar } from "fairask/map_drawing.js";
import { hasPosition, project, streetMapUrl, unproject, worldKm } from "fairask/projection.js";
import { memoized, state, subscribe, update } from "fairask/state.js";
import { evenSample, quantiles } from "fairask/statistics.js";

const WORLD_PIXELS = 256; // at zoom 0, as on every web map
const [MIN_ZOOM, MAX_ZOOM] = [1, 20];
const MAX_FITTED_ZOOM = 16; // a few streets, so that a lone home has surroundings
const FIT_MARGIN = 50; // pixels
const PICK_RADIUS = 11; // pixels
const TYPING_PAUSE = 400; // milliseconds
const SAMPLE_SIZE = 2000; // spots; enough to find the middle of a market

const surface = byId("map-surface");
let size = { width: 0, height: 0 };
/** The view `{ x, y, zoom }` during a gesture. It enters the state when the gesture ends. */
let movingView = null;
/** `{ x, y, homes }` in pixels, for each spot that is drawn. */
let visibleSpots = [];
let drawTimer;

/** Homes on one spot have the very same position object, so they can be grouped by it. */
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
  const kmPerPixel = worldKm(unproject(view).latitude) / scaleOf(view);
  fill(drawing, markers(visibleSpots, size), placeLabels(visibleSpots), scaleBar(kmPerPixel, size));
  for (const key of byId("map").querySelectorAll(".key")) {
    key.hidden = !drawing.querySelector(`.${key.dataset.tone}`);
  }
  byId("map-note").textContent = countNote();
  byId("map-streets").href = streetMapUrl(unproject(view), view.zoom, false);
  byId("map-picked").hidden = true;
}

/** Off the screen, the map waits for a pause in the typing, so that the table answers sooner. */
function drawNowOrSoon() {
  clearTimeout(drawTimer);
  const { top, bottom } = surface.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) drawMap();
  else drawTimer = setTimeout(drawMap, TYPING_PAUSE);
}

function moveTo(view) {
  movingView = view;
  requestAnimationFrame(drawIfMoved);
}

/** Several moves within one frame are drawn once. */
const drawIfMoved = memoized(() => [movingView], drawMap);

/** In pixels. */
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

/** Puts the view that a gesture has reached into the state. */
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
  subscribe(() => [selection(), state.view], drawNowOrSoon);
}
