// Builds elements. Children are appended as nodes or as text, so no string is ever read as HTML.

export const byId = (id) => document.getElementById(id);

/** Children that are null, undefined, false or "" are left out, so callers can write `a && b`. */
const present = (children) => children.flat().filter(Boolean);

/** An attribute whose value is a function is an event listener: `{ click: close }`. */
export function element(tag, attributes, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

export function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(node, attributes), ...children);
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  return node;
}

/** Replaces the children. If one with a `data-focus` name had the focus, its successor gets it. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.dataset.focus;
  node.replaceChildren(...present(children));
  if (focused) {
    node.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  return node;
}

export const row = (...cells) => element("tr", {}, ...cells);
export const cell = (className, ...children) => element("td", { class: className }, ...children);
export const quiet = (text) => text && element("p", { class: "quiet" }, text);

export function externalLink(url, text) {
  return element("a", { href: url, target: "_blank", rel: "noreferrer" }, text);
}
