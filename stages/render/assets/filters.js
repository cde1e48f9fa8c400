// The filters, and the homes that they select in the present state.

import { countStating, hasOffers, homes, ON_OFFER, placeOf, ROOM_FIELD } from "fairask/data.js";
import { CURRENCY_SIGN, MARKET, sentenceCase, withUnit } from "fairask/formats.js";
import { VERDICT_WORDS } from "fairask/listing.js";
import { sortedHomes } from "fairask/sorting.js";
import { memoized, state } from "fairask/state.js";
import { isDismissed, isStarred, statuses } from "fairask/storage.js";

export const ANY_STATUS = "any";
// A register of sales has nothing on offer, and would open on an empty table.
export const DEFAULT_STATUS = hasOffers ? ON_OFFER : ANY_STATUS;

/** Each gives the state two names, such as `price_from` and `price_to`. */
export const RANGES = [
  { name: "price", field: "price", label: withUnit("Price", CURRENCY_SIGN) },
  { name: "area", field: "area", label: withUnit("Area", MARKET.unit) },
  { name: ROOM_FIELD, field: ROOM_FIELD, label: sentenceCase(ROOM_FIELD) },
  { name: "yield", field: "gross_yield", label: "Gross yield (%)", scale: 100 },
].filter(({ field }) => countStating(field));

/** `values` gives all that a home answers to. */
export const CHOICES = [
  {
    name: "verdict",
    label: "Verdict",
    values: ({ main }) => [main.verdict],
    wording: (verdict) => sentenceCase(VERDICT_WORDS[verdict] ?? verdict),
  },
  { name: "place", label: "Place", values: ({ main }) => [placeOf(main)] },
  {
    name: "type",
    label: "Type",
    values: ({ main }) => [main.property_type],
    wording: sentenceCase,
  },
  { name: "source", label: "Source", values: (home) => home.current.map(({ source }) => source) },
];

/** A switch is offered when some home passes its test, unless it says otherwise. */
export const SWITCHES = [
  { name: "watch", label: "My watch", test: (home) => home.current.some(({ watch }) => watch) },
  { name: "best", label: "Best buys", test: ({ main }) => main.bargain_rank },
  { name: "new", label: "New this week", test: (home) => home.isNew },
  { name: "cut", label: "Price cut", test: (home) => home.isCut },
  { name: "starred", label: "Starred", test: isStarred, isOffered: () => true },
  { name: "dismissed", label: "Dismissed", test: isDismissed },
  { name: "bounds", label: "In the map's area", test: isInBounds, isOffered: () => false },
];

const FILTER_NAMES = [
  "search",
  "status",
  ...RANGES.flatMap(({ name }) => [`${name}_from`, `${name}_to`]),
  ...[...CHOICES, ...SWITCHES].map(({ name }) => name),
];
export const NO_FILTERS = Object.fromEntries([...FILTER_NAMES, "page"].map((name) => [name, ""]));
export const hasFilters = () => FILTER_NAMES.some((name) => state[name]);

const bounds = memoized(
  () => [state.bounds],
  () => state.bounds.split("_").map(Number),
);

function isInBounds({ main: { latitude, longitude } }) {
  const [south, west, north, east] = bounds();
  if (latitude == null) return false;
  return south <= latitude && latitude <= north && west <= longitude && longitude <= east;
}

/** Unicode counts these as letters of their own, but people type them as the plain ones. */
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ı: "i", ß: "ss" };

function withoutAccents(text) {
  const decomposed = text.toLowerCase().normalize("NFKD");
  return decomposed.replace(/[\p{M}łøđıß]/gu, (letter) => PLAIN_LETTERS[letter] ?? "");
}

export const searchTexts = memoized(
  () => [],
  () => {
    const textOf = ({ name, address, neighborhood, city, postal_code }) =>
      [name, address, neighborhood, city, postal_code].join(" ");
    return new Map(
      homes.map((home) => [home, withoutAccents(home.listings.map(textOf).join(" "))]),
    );
  },
);

/** Every word must be in the name or address; a number as a whole. A reference must match whole. */
function searchTest(query) {
  const reference = query.trim().toLowerCase();
  const isReference = ({ id, url }) => id?.toLowerCase() === reference || url === query.trim();
  const finders = withoutAccents(query)
    .split(/\s+/)
    .map((word) => {
      if (!/^\d+$/.test(word)) return (text) => text.includes(word);
      const wholeNumber = new RegExp(`(?<!\\d)${word}(?!\\d)`);
      return (text) => wholeNumber.test(text);
    });
  const texts = searchTexts();
  return (home) =>
    finders.every((finds) => finds(texts.get(home))) || home.listings.some(isReference);
}

function rangeTest({ name, field, scale = 1 }) {
  const from = Number(state[`${name}_from`] || -Infinity) / scale;
  const to = Number(state[`${name}_to`] || Infinity) / scale;
  return ({ main }) => main[field] != null && from <= main[field] && main[field] <= to;
}

function activeTests() {
  const isSet = ({ name }) => state[name] || state[`${name}_from`] || state[`${name}_to`];
  const choiceTest = (choice) => (home) => choice.values(home).includes(state[choice.name]);
  return [
    ...RANGES.filter(isSet).map(rangeTest),
    ...CHOICES.filter(isSet).map(choiceTest),
    ...SWITCHES.filter(isSet).map(({ test }) => test),
    ...(state.search?.trim() ? [searchTest(state.search)] : []),
  ];
}

/**
 * `homes` that match, in the table's order. `otherStatus` and `dismissed` count those that match
 * too but are hidden for that reason, so that the table can say so.
 */
export const selection = memoized(
  () => [sortedHomes(), statuses(), ...FILTER_NAMES.map((name) => state[name])],
  () => {
    const tests = activeTests();
    const status = state.status || DEFAULT_STATUS;
    const found = { homes: [], status, otherStatus: 0, dismissed: 0 };
    for (const home of sortedHomes()) {
      if (!tests.every((test) => test(home))) continue;
      if (status !== ANY_STATUS && home.main.availability !== status) found.otherStatus++;
      else if (isDismissed(home) && !state.dismissed) found.dismissed++;
      else found.homes.push(home);
    }
    return found;
  },
);
