// Turns mouse, touch and keys on the map into panning and zooming, without trapping page scrolling.

const CLICK_TOLERANCE = 4; // pixels that a mouse may slip during a click
const KEY_STEP = 80; // pixels
const WHEEL_PER_ZOOM_LEVEL = 200; // a mouse wheel's notch is about 100
const WHEEL_PAUSE = 200; // milliseconds without a turn, after which the gesture has ended
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 1, "=": 1, "-": -1 };

/**
 * `map` has `pan(dx, dy)`, `zoom(levels, point)`, `finish()` for the end of a gesture, and
 * `pick(point)` and `hover(point)`. Points are in pixels from the surface's top left corner.
 */
export function listenForGestures(surface, map) {
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  listenToMouse(surface, map, pointOf);
  listenToWheel(surface, map, pointOf);
  listenToTwoFingers(surface, map, pointOf);
  listenToKeys(surface, map);
}

function listenToMouse(surface, map, pointOf) {
  let last = null;
  let dragged = 0;
  surface.addEventListener("pointerdown", (event) => {
    dragged = 0;
    if (event.pointerType === "touch" || event.button !== 0) return;
    last = pointOf(event);
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (!last) return map.hover(point);
    dragged += Math.hypot(point.x - last.x, point.y - last.y);
    if (dragged > CLICK_TOLERANCE) map.pan(point.x - last.x, point.y - last.y);
    last = point;
  });
  surface.addEventListener("lostpointercapture", () => {
    last = null;
    map.finish();
  });
  surface.addEventListener("click", (event) => {
    if (dragged <= CLICK_TOLERANCE) map.pick(pointOf(event));
  });
  surface.addEventListener("dblclick", (event) => {
    map.zoom(1, pointOf(event));
    map.finish();
  });
}

/** The wheel scrolls the page unless Ctrl is held, as a touchpad's pinch also reports it. */
function listenToWheel(surface, map, pointOf) {
  let timer;
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    map.zoom(-event.deltaY / WHEEL_PER_ZOOM_LEVEL, pointOf(event));
    clearTimeout(timer);
    timer = setTimeout(map.finish, WHEEL_PAUSE);
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
}

/** One finger scrolls the page. Two move and zoom the map. */
function listenToTwoFingers(surface, map, pointOf) {
  let last = null;
  const onTouch = (event) => {
    if (event.touches.length !== 2) {
      if (last) map.finish();
      last = null;
      return;
    }
    if (event.cancelable) event.preventDefault();
    const [a, b] = [...event.touches].map(pointOf);
    const now = {
      x: (a.x + b.x) / 2,
      y: (a.y + b.y) / 2,
      spread: Math.hypot(a.x - b.x, a.y - b.y),
    };
    if (last?.spread && now.spread) {
      map.pan(now.x - last.x, now.y - last.y);
      map.zoom(Math.log2(now.spread / last.spread), now);
    }
    last = now;
  };
  for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
    surface.addEventListener(type, onTouch, { passive: false });
  }
}

function listenToKeys(surface, map) {
  surface.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) map.pan(...ARROWS[event.key].map((sign) => sign * KEY_STEP));
    else if (event.key in ZOOM_KEYS) map.zoom(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
    map.finish("map keys");
  });
}
