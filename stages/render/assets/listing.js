// The small pieces with which every view shows a listing.

import { hasOffers, isOnOffer, placeOf, ROOM_FIELD } from "fairask/data.js";
import { element, externalLink } from "fairask/dom.js";
import {
  about,
  area,
  counted,
  day,
  dotted,
  ESTIMATE_DIGITS,
  MARKET,
  MISSING,
  number,
  sentenceCase,
  signedPercent,
} from "fairask/formats.js";
import { isStarred, saved, toggleStatus } from "fairask/storage.js";

export const VERDICT_WORDS = {
  below: "below the range",
  within: "within the range",
  above: "above the range",
  suspect: "probably a mistake",
};
const CHANGE_WORDS = { back: "Listed again" };
export const changeInWords = (kind) =>
  CHANGE_WORDS[kind] ?? sentenceCase(kind.replaceAll("_", " "));

/** Opens the listing's panel. report.js handles the click, and keeps the filters. */
export function homeLink(listing, text = listing.name) {
  if (!listing.home) return text;
  const attributes = { href: `#home=${listing.key}`, "data-home": listing.key };
  return element("a", { ...attributes, "data-focus": `open ${listing.key}` }, text);
}

export const hostOf = (url) => url.split("/")[2].replace(/^www\./, "");
export const brokerLink = ({ url }) => url && externalLink(url, `${hostOf(url)}\xa0↗`);

/** A link for each broker that offers the home or, if none does, for each that did. */
export function brokerLinks(home) {
  const links = [...new Map(home.current.map((listing) => [listing.url, listing])).values()];

  return element("span", { class: "links" }, links.map(brokerLink));
}

export function starButton(home) {
  const attributes = {
    type: "button",
    class: "star",
    "aria-label": `Star ${home.main.name}`,
    "aria-pressed": isStarred(home),
    "data-focus": `star ${home.main.key}`,
    click: () => toggleStatus(home, "starred"),
  };
  return element("button", attributes, isStarred(home) ? "★" : "☆");
}

/** Nothing until the reader has allowed photos, since loading one tells the broker's site. */
export function photo(home) {
  const url = saved.photos && home.listings.find((listing) => listing.photo)?.photo;
  const hideIfBroken = ({ target }) => target.remove();
  return url && element("img", { loading: "lazy", alt: "", src: url, error: hideIfBroken });
}

/** The class that colours a verdict. A home that cannot be bought is no bargain, so it gets none. */
export function toneOf(listing) {
  const isOver = hasOffers ? !isOnOffer(listing) : listing.availability === "gone";
  return isOver && listing.verdict !== "suspect" ? "off-market" : (listing.verdict ?? "unjudged");
}

export function gapTag(listing) {
  if (!listing.verdict) return MISSING;
  const text = listing.verdict === "suspect" ? "suspect" : signedPercent(listing.gap);
  const attributes = { class: `tag ${toneOf(listing)}`, title: VERDICT_WORDS[listing.verdict] };
  return element("span", attributes, text);
}

/** "gone 3 Mar 2027", with the day on which that happened, or "listed 1 Mar 2027". */
export function statusAndDate(listing) {
  const { availability, gone_on, date, price_kind } = listing;
  if (isOnOffer(listing)) {
    // A listing takes the date of its latest price.
    const isRepricing = (change) => change.date === date && change.change.startsWith("price_");
    return (
      date && `${listing.home?.history.some(isRepricing) ? "repriced" : "listed"} ${day(date)}`
    );
  }
  const event = listing.home?.history.findLast(({ change }) => change === availability);
  const since =
    availability === "gone" ? gone_on : (event?.date ?? (price_kind === "sold" && date));
  return since ? `${availability} ${day(since)}` : availability;
}

export function daysListed({ days_on_market, days_at_least }) {
  return number(days_on_market) + (days_at_least && days_on_market != null ? "+" : "");
}

export const namedArea = (size) => (MARKET.unit ? "" : "area ") + area(size);

export function unlessInName(listing, text) {
  return text && !listing.name.toLowerCase().includes(text.toLowerCase()) && text;
}

export function shortFacts(listing) {
  return dotted([
    listing.area && namedArea(listing.area),
    listing[ROOM_FIELD] != null && counted(listing[ROOM_FIELD], ROOM_FIELD.slice(0, -1)),
    unlessInName(listing, placeOf(listing)),
  ]);
}

const MOST_DIGITS = 12;

/** The range's ends as text, with as many digits as keep the price on its true side of each. */
export function rangeEnds({ price, low, high }) {
  const keepsSide = (end, digits) =>
    Math.sign(price - Number(end.toPrecision(digits))) === Math.sign(price - end);
  let digits = ESTIMATE_DIGITS;
  while (price && digits < MOST_DIGITS && !(keepsSide(low, digits) && keepsSide(high, digits))) {
    digits++;
  }
  return [about(low, digits), about(high, digits)];
}
