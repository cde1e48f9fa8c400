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
 * `{ marks, photos }`. It is replaced at every change, so views can subscribe to it.
 *
 * A mark is `{ keys, status, note, name, url }`, and its `status` is "starred", "dismissed" or "".
 * `keys` are those of all the home's listings, since a later report may lack some of them.
 */
export let saved = load();
let markByHome = marksOfHomes();

function load() {
  try {
    return { marks: [], ...JSON.parse(localStorage.getItem(STORAGE_KEY)) };
  } catch {
    canStore = false;
    return { marks: [] };
  }
}

function homeOf(mark) {
  return mark.keys.map((key) => listingByKey.get(key)?.home).find(Boolean);
}

function marksOfHomes() {
  const marks = new Map();
  for (const mark of saved.marks.filter(homeOf)) {
    // Two marked homes may since have been found to be one. Neither note may be lost.
    const other = marks.get(homeOf(mark)) ?? NO_MARK;
    const note = [other.note, mark.note].filter(Boolean).join("\n");
    marks.set(homeOf(mark), { status: other.status || mark.status, note });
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
export const isStarred = (home) => markOf(home).status === "starred";
export const isDismissed = (home) => markOf(home).status === "dismissed";

/** A text that changes with every star or dismissal, but not with a note that is being typed. */
export function statuses() {
  const withStatus = markedHomes().filter((home) => markOf(home).status);
  return withStatus
    .map((home) => `${home.main.key} ${markOf(home).status}`)
    .sort()
    .join();
}

export function setMark(home, changes) {
  const { status, note } = { ...markOf(home), ...changes };
  const { name, url } = home.main;
  const mark = { keys: home.listings.map(({ key }) => key), status, note, name, url };
  const others = saved.marks.filter((other) => homeOf(other) !== home);
  save({ marks: status || note ? [...others, mark] : others });
}

export function toggleStatus(home, status) {
  setMark(home, { status: markOf(home).status === status ? "" : status });
}

/** The stars and notes of homes that this report no longer holds. */
export function orphanedMarks() {
  return saved.marks.filter((mark) => !homeOf(mark) && (mark.status === "starred" || mark.note));
}

export const removeMark = (mark) => save({ marks: saved.marks.filter((other) => other !== mark) });
export const allowPhotos = (photos) => save({ photos });

// Another tab with the same report has saved something.
addEventListener("storage", ({ key }) => key === STORAGE_KEY && adopt(load()));
