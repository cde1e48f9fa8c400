// What changed: every kind of change in the period that `state.period` names.

import { changes, firstDayOfLast, groupBy, lastRefresh, omittedChanges } from "fairask/data.js";
import { byId, element, fill, quiet } from "fairask/dom.js";
import { day, dotted, money, number, percent } from "fairask/formats.js";
import { changeInWords, shortFacts } from "fairask/listing.js";
import { expandableList, homeEntry } from "fairask/lists.js";
import { state, subscribe, update } from "fairask/state.js";
import { isDismissed, isStarred, markOf, statuses } from "fairask/storage.js";

const SHOWN_AT_FIRST = 4;
/** What a buyer can act on comes first. */
const KIND_ORDER = [
  "new",
  "price_cut",
  "back",
  "back_on_offer",
  "price_rise",
  "reserved",
  "sold",
  "gone",
];

function latestChangeDay() {
  const [listed, omitted] = [changes, omittedChanges].map((all) => all.at(-1)?.date ?? "");
  return [listed, omitted].sort().at(-1);
}

/** The period's first day, and a sentence about it. */
function period() {
  const days = Number.parseInt(state.period, 10);
  if ([7, 30].includes(days)) {
    const since = firstDayOfLast(days);
    return { since, sentence: `From ${day(since)} to ${day(lastRefresh)}.` };
  }
  const since = latestChangeDay();
  if (since >= lastRefresh) return { since, sentence: `At the last refresh, on ${day(since)}.` };
  const sentence = `The last refresh, on ${day(lastRefresh)}, found no change. These are from ${day(since)}.`;
  return { since, sentence };
}

/** Starred homes first and dismissed ones last. Between them: watched, best buys, newest. */
function byInterest({ listing: a, date: dateA }, { listing: b, date: dateB }) {
  const rankOf = ({ home }) => home.main.bargain_rank ?? Number.MAX_VALUE;
  return (
    isStarred(b.home) - isStarred(a.home) ||
    isDismissed(a.home) - isDismissed(b.home) ||
    Boolean(b.watch) - Boolean(a.watch) ||
    rankOf(a) - rankOf(b) ||
    dateB.localeCompare(dateA)
  );
}

function moveInWords(from, to) {
  return `${to > from ? "up" : "down"} ${percent(Math.abs(to / from - 1))} from ${money(from)}`;
}

function entry({ listing, date, old_price, new_price }) {
  const isMove = old_price && new_price && old_price !== new_price;
  return homeEntry(listing, {
    facts: dotted([
      isStarred(listing.home) ? "★ starred" : markOf(listing.home).status,
      shortFacts(listing),
      state.period && day(date),
    ]),
    price: new_price ?? old_price,
    remark: isMove ? moveInWords(old_price, new_price) : null,
  });
}

/** A list that the reader has expanded stays so when it is redrawn. */
function lengthToShow(kind) {
  return Math.max(SHOWN_AT_FIRST, document.querySelectorAll(`[data-kind="${kind}"] li`).length);
}

function drawChanges() {
  const { since, sentence } = period();
  const byKind = (all) =>
    groupBy(
      all.filter(({ date }) => date >= since),
      ({ change }) => change,
    );
  const [listed, omitted] = [byKind(changes), byKind(omittedChanges)];
  const kinds = new Set([...KIND_ORDER, ...listed.keys()]);

  const blocks = [...kinds].map((kind) => {
    const own = (listed.get(kind) ?? []).sort(byInterest);
    const others = (omitted.get(kind) ?? []).reduce((sum, { count }) => sum + count, 0);
    if (own.length + others === 0) return null;
    return element(
      "div",
      { "data-kind": kind },
      element("h3", {}, `${changeInWords(kind)}: ${number(own.length + others)}`),
      expandableList(own, entry, lengthToShow(kind)),
      others > 0 && quiet(`${number(others)} of them are only in changes.csv.`),
    );
  });
  byId("changes-period").value = state.period ?? "";
  byId("changes-note").textContent = blocks.some(Boolean)
    ? sentence
    : `${sentence} Nothing changed.`;
  fill(byId("changes-kinds"), blocks);
}

export function startChanges() {
  byId("changes-period").addEventListener("change", ({ target }) =>
    update({ period: target.value }),
  );
  // Another period starts with short lists again.
  subscribe(
    () => [state.period],
    () => fill(byId("changes-kinds")),
  );
  subscribe(() => [state.period, statuses()], drawChanges);
}
