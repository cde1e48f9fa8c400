// The filters: which homes the state selects, and the form that edits that part of the state.

import { countStating, hasOffers, homes, ON_OFFER, placeOf, ROOM_FIELD } from "fairask/data.js";
import { byId, element, fill } from "fairask/dom.js";
import {
  CURRENCY_SIGN,
  exactNumber,
  MARKET,
  parseNumber,
  sentenceCase,
  withUnit,
} from "fairask/formats.js";
import { VERDICT_WORDS } from "fairask/listing.js";
import { collator, sortedHomes } from "fairask/sorting.js";
import { memoized, state, subscribe, update } from "fairask/state.js";
import { isDismissed, isStarred, statuses } from "fairask/storage.js";

export const ANY_STATUS = "any";
// A register of sales has nothing on offer, and would open on an empty table.
const DEFAULT_STATUS = hasOffers ? ON_OFFER : ANY_STATUS;

/** Each gives the state two names, such as `price_from` and `price_to`. */
const RANGES = [
  { name: "price", field: "price", label: withUnit("Price", CURRENCY_SIGN) },
  { name: "area", field: "area", label: withUnit("Area", MARKET.unit) },
  { name: ROOM_FIELD, field: ROOM_FIELD, label: sentenceCase(ROOM_FIELD) },
  { name: "yield", field: "gross_yield", label: "Gross yield (%)", scale: 100 },
].filter(({ field }) => countStating(field));

/** `values` gives all that a home answers to. */
const CHOICES = [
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
const SWITCHES = [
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

const withoutAccents = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const searchTexts = memoized(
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

const setFilter = (name, value, mergeName) => update({ [name]: value, page: "" }, mergeName);

function searchControl() {
  const input = element("input", {
    type: "search",
    name: "search",
    placeholder: "Name, street, place or reference",
    focus: searchTexts, // prepared before the first letter is typed
    input: () => setFilter("search", input.value, "search"),
  });
  subscribe(
    () => [state.search],
    () => {
      input.value = state.search ?? "";
    },
  );
  return element("label", { class: "search" }, "Search", input);
}

function boundInput(range, end) {
  const name = `${range.name}_${end}`;
  const input = element("input", {
    name,
    inputmode: "decimal",
    placeholder: end,
    "aria-label": `${range.label} ${end}`,
  });
  const show = () => {
    input.value = state[name] ? exactNumber(Number(state[name])) : "";
    input.setCustomValidity("");
  };
  input.addEventListener("input", () => {
    const value = parseNumber(input.value);
    const isNumber = !Number.isNaN(value);
    input.setCustomValidity(isNumber ? "" : `Write a number, such as ${exactNumber(1234.5)}.`);
    if (isNumber) setFilter(name, String(value ?? ""), name);
  });
  // Once the reader has finished, the field shows how the text was understood.
  input.addEventListener("change", () => input.reportValidity() && show());
  subscribe(
    () => [state[name]],
    () => String(parseNumber(input.value) ?? "") !== (state[name] ?? "") && show(),
  );
  return input;
}

function rangeControl(range) {
  const inputs = [boundInput(range, "from"), boundInput(range, "to")];
  return element("fieldset", { class: range.name }, element("legend", {}, range.label), inputs);
}

/** `options` are `[value, text]`. The first is the default, and has the value "". */
function selectControl(name, label, options) {
  const select = element("select", { name, change: () => setFilter(name, select.value) });
  subscribe(
    () => [state[name]],
    () => {
      const value = state[name] ?? "";
      // An old link may name a place that no home has any more. It still shows as the filter.
      const isKnown = options.some(([known]) => known === value);
      const all = isKnown ? options : [...options, [value, value]];
      fill(
        select,
        all.map(([known, text]) => new Option(text, known)),
      );
      select.value = value;
    },
  );
  return element("label", {}, label, select);
}

function distinct(values) {
  return [...new Set(values)].filter(Boolean).sort(collator.compare);
}

function choiceControl({ name, label, values, wording = String }) {
  const options = distinct(homes.flatMap(values)).map((value) => [value, wording(value)]);
  return options.length > 1 && selectControl(name, label, [["", "Any"], ...options]);
}

function statusControl() {
  const statuses = distinct(homes.map(({ main }) => main.availability));
  const others = [ANY_STATUS, ...statuses].filter((status) => status !== DEFAULT_STATUS);
  const options = [
    ["", sentenceCase(DEFAULT_STATUS)],
    ...others.map((status) => [status, sentenceCase(status)]),
  ];
  return statuses.length > 1 && selectControl("status", "Status", options);
}

function switchControl({ name, label, test, isOffered = () => homes.some(test) }) {
  const box = element("input", {
    type: "checkbox",
    name,
    change: () => setFilter(name, box.checked ? "1" : ""),
  });
  const control = element("label", { class: "chip" }, box, label);
  subscribe(
    () => [state[name], statuses()],
    () => {
      box.checked = Boolean(state[name]);
      control.hidden = !box.checked && !isOffered();
    },
  );
  return control;
}

export function startFilters() {
  const fields = [searchControl(), ...RANGES.map(rangeControl)];
  fill(byId("filter-fields"), fields, statusControl(), CHOICES.map(choiceControl));
  byId("filter-switches").prepend(...SWITCHES.map(switchControl));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear-filters").addEventListener("click", () => {
    // Text that is no number never reached the state, so no update would remove it.
    for (const input of byId("filters").querySelectorAll("input:invalid")) {
      input.value = "";
      input.setCustomValidity("");
    }
    update(NO_FILTERS);
  });
}
