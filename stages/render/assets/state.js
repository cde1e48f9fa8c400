// The page's one state. It lives in the address after "#", so Back, reload and links restore it.
// Controls only call `update`. Views only draw from `state`, through `subscribe`.

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Names to strings. A name that has its default value is absent. */
export let state = readAddress();

const views = [];
let lastMergeName = null;

/** The address of the present state with these changes. An empty value removes its name. */
export function addressWith(changes) {
  const entries = Object.entries({ ...state, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

/**
 * Changes the state, as one step for the Back button. Successive updates with the same `mergeName`
 * share a step, so that Back does not undo a typed word letter by letter.
 */
export function update(changes, mergeName = null) {
  const address = addressWith(changes);
  if (address === addressWith({})) return;
  if (mergeName && mergeName === lastMergeName) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  lastMergeName = mergeName;
  redraw();
}

/** Wraps `compute` so that it runs again only when a value in the array `inputs()` has changed. */
export function memoized(inputs, compute) {
  let lastInputs;
  let result;
  return () => {
    const current = inputs();
    if (!lastInputs || current.some((value, index) => value !== lastInputs[index])) {
      lastInputs = current;
      result = compute();
    }
    return result;
  };
}

/** Calls `draw` now, and whenever a value in the array `inputs()` has changed. */
export function subscribe(inputs, draw) {
  const view = memoized(inputs, draw);
  views.push(view);
  view();
}

export function redraw() {
  state = readAddress();
  for (const view of views) view();
}

addEventListener("popstate", () => {
  lastMergeName = null;
  redraw();
});
