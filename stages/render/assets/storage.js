// What the reader decides: stars, dismissals, notes, and whether photos may load.
// It is private, so it is kept in the browser's storage and not in the address.

import { listingByKey } from "fairask/data.js";
import { redraw } from "fairask/state.js";

// Chromium gives all local files one storage, so each report's path has an entry of its own.
const STORAGE_KEY = `fairask:${location.pathname}`;
const NO_MARK = {};

/** False if the browser refuses storage. Marks then last only until the page is closed. */
export let canStore = true;

/**
 * `marks` maps a listing's key to `{ status, note, name, url }`, where `status` is "starred",
 * "dismissed" or "". The object is replaced at every change, so views can subscribe to it.
 */
export let saved = load();
let markByHome = marksOfHomes();

function load() {
  try {
    return { marks: {}, ...JSON.parse(localStorage.getItem(STORAGE_KEY)) };
  } catch {
    canStore = false;
    return { marks: {} };
  }
}

/** A mark belongs to the whole home, so it outlives a relisting or a change of broker. */
function marksOfHomes() {
  const entries = Object.entries(saved.marks).filter(([key]) => listingByKey.has(key));
  const marks = new Map();
  for (const [key, mark] of entries) {
    const { home } = listingByKey.get(key);
    // Two marked homes may since have been found to be one. Neither note may be lost.
    const earlier = marks.get(home) ?? NO_MARK;
    const note = [...new Set([earlier.note, mark.note])].filter(Boolean).join("\n");
    marks.set(home, { status: earlier.status || mark.status, note });
  }
  return marks;
}

function adopt(next) {
  saved = next;
  markByHome = marksOfHomes();
  redraw();
}

function save(changes) {
  const next = { ...saved, ...changes };
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(next));
  } catch {
    canStore = false;
  }
  adopt(next);
}

export const markOf = (home) => markByHome.get(home) ?? NO_MARK;
export const markedHomes = () => [...markByHome.keys()];
/** A text that changes with every star or dismissal, but not with a note that is being typed. */
export function statuses() {
  return [...markByHome]
    .map(([home, { status }]) => (status ? `${home.main.key} ${status} ` : ""))
    .join("");
}

export const isStarred = (home) => markOf(home).status === "starred";
export const isDismissed = (home) => markOf(home).status === "dismissed";

/** Saved under each of the home's listings, since any of them may be missing from a later report. */
export function setMark(home, changes) {
  const { status, note } = { ...markOf(home), ...changes };
  const marks = { ...saved.marks };
  for (const { key, name, url } of home.listings) {
    if (status || note) marks[key] = { status, note, name, url };
    else delete marks[key];
  }
  save({ marks });
}

export function toggleStatus(home, status) {
  setMark(home, { status: markOf(home).status === status ? "" : status });
}

/** `[key, mark]` for each starred or noted listing that this report no longer holds. */
export function orphanedMarks() {
  const isWorthKeeping = ({ status, note }) => status === "starred" || note;
  return Object.entries(saved.marks).filter(
    ([key, mark]) => !listingByKey.has(key) && isWorthKeeping(mark),
  );
}

export function removeMark(key) {
  const marks = { ...saved.marks };
  delete marks[key];
  save({ marks });
}

export const allowPhotos = (photos) => save({ photos });

// Another tab with the same report has saved something.
addEventListener("storage", ({ key }) => key === STORAGE_KEY && adopt(load()));
