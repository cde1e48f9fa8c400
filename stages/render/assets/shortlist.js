// The starred homes side by side, and the reader's marks on the rankings.

import { listingByKey, placeOf } from "fairask/data.js";
import { byId, element, externalLink, fill, quiet } from "fairask/dom.js";
import { downloadCsv, recordOf } from "fairask/download.js";
import { about, area, MARKET, MISSING, money, number, percent } from "fairask/formats.js";
import {
  brokerLinks,
  daysListed,
  gapTag,
  homeLink,
  photo,
  rangeEnds,
  starButton,
  statusAndDate,
} from "fairask/listing.js";
import { subscribe } from "fairask/state.js";
import {
  canStore,
  isDismissed,
  isStarred,
  markedHomes,
  markOf,
  orphanedMarks,
  removeMark,
  saved,
  statuses,
} from "fairask/storage.js";

const field = (name, format) => (listing) => listing[name] != null && format(listing[name]);

/** A row is shown if it gives something for at least one starred home. */
const COMPARED = [
  ["Status", statusAndDate],
  ["Price", field("price", money)],
  [
    "First price",
    (one) => one.first_price && one.first_price !== one.price && money(one.first_price),
  ],
  ["Estimate", field("estimate", about)],
  ["Range", (one) => one.low != null && rangeEnds(one).join(" – ")],
  ["Price against estimate", (one) => one.verdict && gapTag(one)],
  [
    `Price per ${MARKET.unit || "unit of area"}`,
    (one) => one.price && one.area && about(one.price / one.area),
  ],
  ["Gross yield", field("gross_yield", percent)],
  ["Area", field("area", area)],
  ["Rooms", field("rooms", number)],
  ["Bedrooms", field("bedrooms", number)],
  ["Bathrooms", field("bathrooms", number)],
  ["Parking", field("parking", number)],
  ["Floor", field("floor", number)],
  ["Lot", field("lot_area", area)],
  ["Built", field("year_built", String)],
  ["Fee a month", field("monthly_fee", money)],
  ["Place", placeOf],
  ["Days listed", (one) => one.days_on_market != null && daysListed(one)],
  ["Listing", (one) => one.url && brokerLinks(one.home)],
  ["Your note", (one) => markOf(one.home).note],
];

function comparison(starred) {
  const heading = (home) =>
    element(
      "th",
      { scope: "col" },
      photo(home),
      element("div", { class: "home-cell" }, starButton(home), homeLink(home.main)),
    );
  const rows = COMPARED.map(([label, show]) => {
    const values = starred.map(({ main }) => show(main));
    const cells = values.map((value) => element("td", {}, value || MISSING));
    return values.some(Boolean) && element("tr", {}, element("th", { scope: "row" }, label), cells);
  });
  const head = element("thead", {}, element("tr", {}, element("td", {}), starred.map(heading)));
  return element("table", {}, head, element("tbody", {}, rows));
}

function orphanEntry(mark) {
  const { name, url, note } = mark;
  return element(
    "li",
    {},
    url ? externalLink(url, name) : name,
    " is no longer in this report. ",
    element("button", { class: "link", click: () => removeMark(mark) }, "Remove"),
    quiet(note),
  );
}

function drawShortlist() {
  const byPrice = (a, b) => a.main.price - b.main.price;
  const starred = markedHomes().filter(isStarred).sort(byPrice);
  fill(byId("comparison"), starred.length > 0 && comparison(starred));
  fill(byId("orphans"), orphanedMarks().map(orphanEntry));
  byId("shortlist-empty").hidden = starred.length > 0;
  byId("storage-refused").hidden = canStore;
  byId("download-shortlist").hidden = markedHomes().length + orphanedMarks().length === 0;
}

/** A ranking holds more homes than it shows, so the next one takes a dismissed one's place. */
function markRankings() {
  for (const list of document.querySelectorAll(".ranking:has(.star-place)")) {
    let dismissed = 0;
    for (const entry of list.children) {
      const { home } = listingByKey.get(entry.querySelector("[data-home]").dataset.home);
      entry.hidden = isDismissed(home);
      dismissed += entry.hidden;
      fill(entry.querySelector(".star-place"), starButton(home));
    }
    list.nextElementSibling.textContent = dismissed
      ? `Without ${dismissed} that you dismissed.`
      : "";
  }
}

function downloadShortlist() {
  const orphans = orphanedMarks().map((mark) => ({ ...mark, shortlist: mark.status }));
  downloadCsv("shortlist.csv", [...markedHomes().map(recordOf), ...orphans]);
}

export function startShortlist() {
  byId("download-shortlist").addEventListener("click", downloadShortlist);
  subscribe(() => [saved], drawShortlist);
  subscribe(() => [statuses()], markRankings);
}
