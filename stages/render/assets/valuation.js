// The parts of a home's panel that show its estimate and explain it.

import { isOnOffer, listingByRow, model } from "fairask/data.js";
import { cell, element, quiet, row } from "fairask/dom.js";
import {
  about,
  day,
  distance,
  dotted,
  ESTIMATE_DIGITS,
  MARKET,
  money,
  percent,
  signedPercent,
} from "fairask/formats.js";
import {
  homeLink,
  rangeEnds,
  shortFacts,
  statusAndDate,
  toneOf,
  VERDICT_WORDS,
} from "fairask/listing.js";
import { distanceKm } from "fairask/projection.js";

const COMPARABLE_NUMBERS = [1, 2, 3, 4, 5];
const NOTICEABLE_DRIFT = 0.005; // a smaller move since the listing's date is lost in the rounding

function priceInWords(priceKind) {
  if (MARKET.deal === "rent") return priceKind === "sold" ? "agreed rent" : "asking rent";
  return priceKind === "sold" ? "sale price" : "asking price";
}

/** The range as a band, with the estimate and the price on it. */
function gauge(listing) {
  const { price, estimate, low, high } = listing;
  const width = high - low || 1;
  // A wild price stops at the edge, so that the range stays readable.
  const shownPrice = price ? Math.min(Math.max(price, low - width), high + width) : estimate;
  const [start, end] = [Math.min(low, shownPrice), Math.max(high, shownPrice)];
  const at = (value) => (100 * (value - start)) / (end - start || 1);
  const mark = (className, value, text) =>
    element("span", { class: className, style: `left:${at(value)}%` }, text);
  const [lowText, highText] = rangeEnds(listing);
  return element(
    "div",
    { class: "gauge", "aria-hidden": "true" },
    element("span", { class: "band", style: `left:${at(low)}%;width:${at(high) - at(low)}%` }),
    mark("middle", estimate),
    mark("low", low, lowText),
    mark("high", high, highText),
    price && mark(`price ${toneOf(listing)}`, shownPrice, money(price)),
  );
}

function priceClause(listing) {
  if (!listing.price) return "No price is stated";
  const asking = isOnOffer(listing) ? "Asking" : "Last asked";
  return `${listing.price_kind === "sold" ? "Sold for" : asking} ${money(listing.price)}`;
}

function verdict(listing) {
  if (!listing.verdict) return element("p", {}, `${priceClause(listing)}.`);
  return element(
    "p",
    { class: "verdict" },
    `${priceClause(listing)}, ${signedPercent(listing.gap)} against the estimate: `,
    element("span", { class: `tag ${toneOf(listing)}` }, VERDICT_WORDS[listing.verdict]),
  );
}

function valueToday({ estimate, estimate_today }) {
  if (!(Math.abs(estimate_today / estimate - 1) > NOTICEABLE_DRIFT)) return null;
  const { price_kind, date } = model.meaning;
  const when = date ? ` on ${day(date)}` : "";
  return element(
    "p",
    {},
    `Its likely ${priceInWords(price_kind)}${when}: ${about(estimate_today)}.`,
  );
}

function rentAndYield({ rent_estimate, rent_low, rent_high, gross_yield, net_yield }) {
  if (rent_estimate == null) return null;
  const rent = `It would let for about ${about(rent_estimate)} (${about(rent_low)} to ${about(rent_high)})`;
  const yields = `: a yield of ${percent(gross_yield)} gross and ${percent(net_yield)} net a year`;
  return element("p", { class: "yield" }, rent, gross_yield != null && yields, ".");
}

export function worth(listing) {
  if (listing.estimate == null) {
    const reason = quiet("Its source does not allow an estimate to be shown.");
    return element("div", { class: "worth" }, verdict(listing), reason);
  }
  const [low, high] = rangeEnds(listing);
  const meaning = `Estimated ${priceInWords(listing.price_kind)}`;
  return element(
    "div",
    { class: "worth" },
    element("p", { class: "label" }, dotted([meaning, listing.date && day(listing.date)])),
    element("p", { class: "big" }, about(listing.estimate)),
    element("p", { class: "range" }, `Eight in ten such homes are between ${low} and ${high}.`),
    gauge(listing),
    verdict(listing),
    valueToday(listing),
    rentAndYield(listing),
  );
}

/** The place value of an amount's last shown digit: 1,000 for 349,000. */
const lastDigitOf = (amount) =>
  10 ** (Math.floor(Math.log10(Math.abs(amount) || 1)) + 1 - ESTIMATE_DIGITS);
const roundedTo = (step, amount) => Math.round(amount / step) * step;

/** Rounded amounts that add up to the rounded estimate, from the same typical home for all. */
function roundedParts(listing) {
  const [typical, estimate] = [listing.part_typical, listing.estimate].map((amount) =>
    Number(amount.toPrecision(ESTIMATE_DIGITS)),
  );
  const step = Math.min(lastDigitOf(typical), lastDigitOf(estimate));
  const parts = Object.entries(model.parts)
    .filter(([column]) => column !== "part_typical" && column !== "part_other")
    .map(([column, label]) => ({
      label,
      facts: listing[column.replace("part_", "facts_")],
      amount: roundedTo(step, listing[column] ?? 0),
    }));
  const explained = parts.reduce((sum, { amount }) => sum + amount, typical);
  parts.push({
    label: roundedTo(step, listing.part_other ?? 0) ? model.parts.part_other : "Rounding",
    amount: roundedTo(step, estimate - explained),
  });
  return { typical, parts: parts.filter(({ amount }) => amount) };
}

export function breakdown(listing) {
  if (listing.estimate == null) return null;
  const { typical, parts } = roundedParts(listing);
  const widest = Math.max(...parts.map(({ amount }) => Math.abs(amount)));
  const line = (label, bar, text) => row(cell("", label), cell("bar", bar), cell("n", text));
  const partRow = ({ label, facts, amount }) =>
    line(
      [label, quiet(facts)],
      element("i", { style: `--size:${amount / widest}` }),
      (amount > 0 ? "+" : "−") + money(Math.abs(amount)),
    );
  const rows = [
    line(model.parts.part_typical, null, about(typical)),
    ...parts.map(partRow),
    line("Estimate", null, about(listing.estimate)),
  ];
  return element("table", { class: "breakdown" }, element("tbody", {}, rows));
}

function comparableRow(listing, number) {
  const other = listingByRow.get(listing[`comparable_${number}`]);
  if (!other) return null;
  const km = distanceKm(listing, other);
  const facts = dotted([
    shortFacts(other),
    km != null && `${distance(km)} away`,
    statusAndDate(other),
  ]);
  return row(
    cell("", homeLink(other), quiet(facts)),
    cell("n", money(other.price)),
    cell("n", about(listing[`adjusted_${number}`])),
  );
}

export function comparables(listing) {
  const rows = COMPARABLE_NUMBERS.map((number) => comparableRow(listing, number));
  if (!rows.some(Boolean)) return null;
  const headings = row(
    element("th", {}, "Home"),
    element("th", { class: "n" }, "Price"),
    element("th", { class: "n" }, "Adjusted to this home"),
  );
  return element(
    "table",
    { class: "comparables" },
    element("thead", {}, headings),
    element("tbody", {}, rows),
  );
}
