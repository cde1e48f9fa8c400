// Unpacks what payload.py packed. A listing is one advertisement; a home has one or more of them.

import { byId } from "fairask/dom.js";

export const ON_OFFER = "on offer";
const NEW_FOR_DAYS = 7; // so that a reader who looks once a week misses nothing
const MS_PER_DAY = 86_400_000;

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** Turns `{ name: [values] }` into an object for each row. */
function rowsOf(columns) {
  const entries = Object.entries(columns);
  // Copies of one complete object share its layout, which makes them several times faster to use.
  const blank = Object.fromEntries(entries.map(([name]) => [name, null]));
  return (entries[0]?.[1] ?? []).map((_, index) => {
    const row = { ...blank };
    for (const [name, values] of entries) row[name] = values[index];
    return row;
  });
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const payload = await unpack(byId("payload").textContent);

/** model.json */
export const model = payload.model;
/** The rows of cost_history.csv. */
export const descent = rowsOf(payload.descent);
/** The day on which a source was last read, or null for a market without a history. */
export const lastRefresh = payload.last_refresh;
/** Counts by `date` and `change`, for the homes that a very large market's report leaves out. */
export const omittedChanges = rowsOf(payload.omitted_changes);

const packedListings = rowsOf(payload.listings);
for (const listing of packedListings) {
  listing.gap = listing.price && listing.estimate > 0 ? listing.price / listing.estimate - 1 : null;
  // "At least 0 days" says nothing.
  if (listing.days_at_least && listing.days_on_market === 0) listing.days_on_market = null;
}
/** Includes listings that are here only as comparables, and have no valuation to open. */
export const listingByRow = new Map(packedListings.map((listing) => [listing.row, listing]));
export const listings = packedListings.slice(0, payload.shown);
export const listingByKey = new Map(listings.map((listing) => [listing.key, listing]));

/** Oldest first. */
export const changes = rowsOf(payload.changes);
for (const change of changes) change.listing = listingByRow.get(change.row);

/** The first day of a period of so many days that ends with the last refresh. */
export function firstDayOfLast(days) {
  return new Date(Date.parse(lastRefresh) - (days - 1) * MS_PER_DAY).toISOString().slice(0, 10);
}

export const isOnOffer = (listing) => listing.availability === ON_OFFER;
export const placeOf = (listing) => listing.neighborhood ?? listing.city ?? listing.postal_code;
const isRanked = (listing) =>
  Boolean(listing.bargain_rank ?? listing.overpriced_rank ?? listing.yield_rank);

/** Sorts a home's listings so that the one that best stands for it comes first. */
function byRelevance(a, b) {
  if (isOnOffer(a) && isOnOffer(b)) {
    return (
      isRanked(b) - isRanked(a) || (a.price ?? Number.MAX_VALUE) - (b.price ?? Number.MAX_VALUE)
    );
  }
  return isOnOffer(b) - isOnOffer(a) || (b.date ?? "").localeCompare(a.date ?? "");
}

/** `main` stands for the home, and `current` are the listings that share its status. */
function buildHomes() {
  const changesByHome = groupBy(changes, (change) => change.listing.home_number);
  const newSince = lastRefresh && firstDayOfLast(NEW_FOR_DAYS);
  const isRecentArrival = ({ change, date }) => change === "new" && date >= newSince;
  return [...groupBy(listings, (listing) => listing.home_number)].map(([number, own]) => {
    const history = changesByHome.get(number) ?? [];
    own.sort(byRelevance);
    const home = {
      listings: own,
      main: own[0],
      current: own.filter(({ availability }) => availability === own[0].availability),
      history,
      isNew: history.some(isRecentArrival),
      isCut: own[0].price_cuts > 0,
    };
    for (const listing of own) listing.home = home;
    return home;
  });
}

export const homes = buildHomes();
/** False for a register of sales. */
export const hasOffers = homes.some(({ main }) => isOnOffer(main));

/** How many homes state this field. */
export const countStating = (field) => homes.filter(({ main }) => main[field] != null).length;
/** Markets count either bedrooms or rooms. This is the field that more homes state. */
export const ROOM_FIELD = countStating("rooms") > countStating("bedrooms") ? "rooms" : "bedrooms";
