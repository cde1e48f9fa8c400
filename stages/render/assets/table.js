// The table of homes: one page of those that the filters select.

import { countStating, isOnOffer, listings, placeOf, ROOM_FIELD } from "fairask/data.js";
import { byId, element, fill, quiet } from "fairask/dom.js";
import { downloadCsv, recordOf } from "fairask/download.js";
import { ANY_STATUS, selection } from "fairask/filters.js";
import {
  about,
  area,
  counted,
  dotted,
  MISSING,
  money,
  number,
  percent,
  sentenceCase,
} from "fairask/formats.js";
import {
  brokerLinks,
  daysListed,
  gapTag,
  homeLink,
  photo,
  rangeEnds,
  starButton,
  statusAndDate,
  unlessInName,
} from "fairask/listing.js";
import { currentOrder, fieldOf, ORDERS } from "fairask/sorting.js";
import { state, subscribe, update } from "fairask/state.js";
import { allowPhotos, markOf, saved } from "fairask/storage.js";

const PAGE_ROWS = 15;
const LONGEST_REFERENCE = 16; // characters; a longer one is a code that nobody reads out

function homeCell(listing) {
  const { home, id, watch } = listing;
  const badges = [
    isOnOffer(listing) && home.isNew && "new",
    isOnOffer(listing) && home.isCut && "cut",
    state.watch && watch === "possible" && "possible match",
  ].filter(Boolean);
  const details = dotted([
    unlessInName(listing, listing.address),
    unlessInName(listing, placeOf(listing)),
    statusAndDate(listing),
    id?.length <= LONGEST_REFERENCE && `ref.\xa0${id}`,
  ]);
  const text = element(
    "div",
    {},
    homeLink(listing),
    badges.map((badge) => element("span", { class: "badge" }, badge)),
    element("p", { class: "quiet" }, details, " ", brokerLinks(home)),
    markOf(home).note && element("p", { class: "note" }, markOf(home).note),
  );
  return element("div", { class: "home-cell" }, starButton(home), photo(home), text);
}

function estimateCell(listing) {
  if (listing.estimate == null) return MISSING;
  return [about(listing.estimate), quiet(rangeEnds(listing).join(" – "))];
}

/** `caption` names the figure on a narrow screen, where the headings are hidden. */
const COLUMNS = [
  { field: "name", title: "Home", show: homeCell },
  { field: "area", title: "Area", show: (listing) => area(listing.area) },
  {
    field: ROOM_FIELD,
    title: sentenceCase(ROOM_FIELD),
    caption: (count) => (count === 1 ? ROOM_FIELD.slice(0, -1) : ROOM_FIELD),
    show: (listing) => number(listing[ROOM_FIELD]),
  },
  {
    field: "days_on_market",
    title: "Days listed",
    caption: (days) => (days === 1 ? "day listed" : "days listed"),
    show: daysListed,
  },
  { field: "price", title: "Price", show: (listing) => money(listing.price) },
  { field: "estimate", title: "Estimate and range", caption: () => "est.", show: estimateCell },
  { field: "gap", title: "Price against estimate", show: gapTag },
  {
    field: "gross_yield",
    title: "Gross yield",
    caption: () => "yield",
    show: (listing) => percent(listing.gross_yield),
  },
].filter(({ field }) => countStating(field));

const classOf = (field) => (field === "name" ? field : `n ${field}`);

function heading({ field, title }) {
  const order = currentOrder();
  const direction = order === field ? "ascending" : "descending";
  const sort = () => update({ sort: order === field ? `-${field}` : field, page: "" });
  return element(
    "th",
    { class: classOf(field), "aria-sort": fieldOf(order) === field ? direction : null },
    element("button", { click: sort, "data-focus": field }, title),
  );
}

function row({ main }) {
  const cells = COLUMNS.map(({ field, caption, show }) => {
    const className = `${classOf(field)}${main[field] == null ? " missing" : ""}`;
    return element("td", { class: className, "data-caption": caption?.(main[field]) }, show(main));
  });
  return element("tr", { "data-home": main.key }, cells);
}

const pageCount = () => Math.max(1, Math.ceil(selection().homes.length / PAGE_ROWS));
const currentPage = () => Math.min(Math.max(Number.parseInt(state.page, 10) || 1, 1), pageCount());

/** Says how many homes match, and how many more the status or a dismissal keeps out. */
function drawCount() {
  const { homes, status, otherStatus, dismissed } = selection();
  const reveal = (text, changes) =>
    element("button", { class: "link", click: () => update({ ...changes, page: "" }) }, text);
  const found = `${counted(homes.length, "home")}${status === ANY_STATUS ? "" : ` ${status}`}`;
  fill(
    byId("count"),
    element("b", {}, found),
    " ",
    otherStatus > 0 && reveal(`${number(otherStatus)} more not ${status}`, { status: ANY_STATUS }),
    " ",
    dismissed > 0 && reveal(`${number(dismissed)} dismissed`, { dismissed: "1" }),
  );
}

function drawTable() {
  const { homes } = selection();
  const page = currentPage();
  const first = (page - 1) * PAGE_ROWS;
  const shown = homes.slice(first, first + PAGE_ROWS);
  fill(byId("table").tHead, element("tr", {}, COLUMNS.map(heading)));
  fill(byId("table").tBodies[0], shown.map(row));
  byId("page").textContent = shown.length
    ? `${number(first + 1)}–${number(first + shown.length)} of ${number(homes.length)}`
    : "No home matches these filters.";
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pageCount();
  byId("sort").value = currentOrder();
  byId("photos").checked = Boolean(saved.photos);
  drawCount();
}

function turnPage(by) {
  update({ page: String(currentPage() + by) });
  if (byId("table").getBoundingClientRect().top < 0) byId("count").scrollIntoView();
}

export function startTable() {
  fill(
    byId("sort"),
    ORDERS.map(([order, label]) => new Option(label, order)),
  );
  byId("sort").addEventListener("change", ({ target }) => update({ sort: target.value, page: "" }));
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  byId("photos").closest("label").hidden = !("photo" in listings[0]);
  byId("photos").addEventListener("change", ({ target }) => allowPhotos(target.checked));
  byId("download").addEventListener("click", () => {
    downloadCsv("homes.csv", selection().homes.map(recordOf));
  });
  subscribe(() => [selection(), state.page, saved], drawTable);
}
