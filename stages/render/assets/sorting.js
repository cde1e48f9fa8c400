// The order of the homes. `state.sort` names a field, with a leading "-" for largest first.

import { countStating, homes, ROOM_FIELD } from "fairask/data.js";
import { MARKET } from "fairask/formats.js";
import { memoized, state } from "fairask/state.js";

export const collator = new Intl.Collator(MARKET.locale, { numeric: true });

export const fieldOf = (order) => order.replace(/^-/, "");

/** `[order, label]` for the orders that this market's data allows. The first is the default. */
export const ORDERS = [
  ["bargain_rank", "Best buys first"],
  ["-date", "Newest first"],
  ["price", "Lowest price"],
  ["-price", "Highest price"],
  ["gap", "Furthest under the estimate"],
  ["-gap", "Furthest over the estimate"],
  ["yield_rank", "Best yields first"],
  ["-gross_yield", "Highest yield"],
  ["gross_yield", "Lowest yield"],
  ["estimate", "Lowest estimate"],
  ["-estimate", "Highest estimate"],
  ["-area", "Largest"],
  ["area", "Smallest"],
  [`-${ROOM_FIELD}`, `Most ${ROOM_FIELD}`],
  [ROOM_FIELD, `Fewest ${ROOM_FIELD}`],
  ["-days_on_market", "Longest listed"],
  ["days_on_market", "Shortest listed"],
  ["name", "Name, A to Z"],
  ["-name", "Name, Z to A"],
].filter(([order]) => countStating(fieldOf(order)));

export function currentOrder() {
  return ORDERS.some(([order]) => order === state.sort) ? state.sort : ORDERS[0][0];
}

/** Keeps the given order among equals. Homes without a value go last in either direction. */
function sorted(someHomes, order) {
  const field = fieldOf(order);
  const sign = order === field ? 1 : -1;
  const compare = field === "name" ? collator.compare : (a, b) => (a > b) - (a < b);
  const entries = someHomes.map((home) => ({ home, value: home.main[field] }));
  const stated = entries.filter(({ value }) => value != null);
  stated.sort((a, b) => sign * compare(a.value, b.value));
  return [...stated, ...entries.filter(({ value }) => value == null)].map(({ home }) => home);
}

const newestFirst = sorted(homes, "-date");

export const sortedHomes = memoized(
  () => [currentOrder()],
  () => sorted(newestFirst, currentOrder()),
);
