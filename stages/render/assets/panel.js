// The panel of one home. It is open while `state.home` holds a listing's key.

import { correctionForm } from "fairask/corrections.js";
import { isOnOffer, listingByKey, placeOf } from "fairask/data.js";
import { byId, cell, element, externalLink, fill, quiet, row } from "fairask/dom.js";
import {
  area,
  counted,
  day,
  dotted,
  money,
  number,
  percent,
  sentenceCase,
} from "fairask/formats.js";
import {
  brokerLink,
  brokerLinks,
  changeInWords,
  homeLink,
  namedArea,
  photo,
  statusAndDate,
  unlessInName,
} from "fairask/listing.js";
import { hasPosition, streetMapUrl } from "fairask/projection.js";
import { state, subscribe, update } from "fairask/state.js";
import { allowPhotos, markOf, saved, setMark, toggleStatus } from "fairask/storage.js";
import { breakdown, comparables, worth } from "fairask/valuation.js";

const STREET_ZOOM = 17;
const STATUS_NOTICES = {
  gone: "This listing has been taken down",
  unconfirmed: "This listing may be out of date: its source has not confirmed it lately",
  sold: "This home has been sold",
  reserved: "A sale is already under way",
  withdrawn: "This home has been withdrawn",
};

const dialog = byId("panel");
const pageTitle = document.title;
/** A selector for the link that opened the panel, which may be redrawn before the panel closes. */
let opener = null;

const openListing = () => listingByKey.get(state.home);
const section = (title, content) =>
  content && element("section", {}, element("h3", {}, title), content);
const table = (className, rows) =>
  element("table", { class: className }, element("tbody", {}, rows));

function facts(listing) {
  const fact = (field, words) => listing[field] != null && words(listing[field]);
  return dotted([
    fact("area", namedArea),
    fact("rooms", (count) => counted(count, "room")),
    fact("bedrooms", (count) => counted(count, "bedroom")),
    fact("bathrooms", (count) => counted(count, "bathroom")),
    fact("parking", (count) => counted(count, "parking place")),
    fact("floor", (floor) => `floor ${floor}`),
    fact("lot_area", (size) => `lot ${area(size)}`),
    fact("year_built", (year) => `built ${year}`),
    fact("monthly_fee", (fee) => fee > 0 && `fee ${money(fee)} a month`),
    unlessInName(listing, listing.address),
    unlessInName(listing, placeOf(listing)),
  ]);
}

function notices(listing) {
  const { availability, gone_on, price_kind, outlier, suspect, caveat, flag } = listing;
  const status = price_kind !== "sold" && STATUS_NOTICES[availability];
  const texts = [
    status && `${status}${availability === "gone" && gone_on ? ` on ${day(gone_on)}` : ""}.`,
    suspect && `Not ranked: ${suspect}`,
    outlier && outlier !== suspect && `Left out of the fit: ${outlier}`,
    caveat && `The price may not buy the whole home. The listing says “${caveat}”.`,
    flag,
    listing.yield_flag,
    listing.corrected && `You corrected: ${listing.corrected.replaceAll("_", " ")}.`,
  ].filter(Boolean);
  const items = texts.map((text) => element("li", {}, text));
  return items.length > 0 && element("ul", { class: "notices" }, items);
}

/** How long the home has waited and how often it was cut, beside what is usual in this market. */
function bargaining(listing) {
  const { days_on_market, days_at_least, usual_days, price_cuts, first_price } = listing;
  if (!isOnOffer(listing) || !days_on_market) return null;
  const waited = `${days_at_least ? "at least " : ""}${counted(days_on_market, "day")}`;
  const usual = usual_days >= 1 ? ` (usual here: ${number(Math.round(usual_days))})` : "";
  const times = price_cuts === 1 ? "once" : `${price_cuts} times`;
  const sentences = [
    `Listed for ${waited}${usual}.`,
    price_cuts > 0 ? `Cut ${times}, from ${money(first_price)}.` : "No cut seen so far.",
  ];
  if (listing.peers_cut != null) {
    const [share, cut] = [listing.peers_cut_share, listing.peers_cut].map(percent);
    sentences.push(`Of homes listed this long, ${share} were cut, by ${cut} on average.`);
  }
  return element("p", { class: "bargaining" }, sentences.join(" "));
}

function priceHistory({ history }) {
  const changeRow = ({ date, change, old_price, new_price }) => {
    const prices = [...new Set([old_price, new_price])].filter(Boolean).map(money).join(" → ");
    return row(cell("", day(date)), cell("", changeInWords(change)), cell("n", prices));
  };
  return history.length > 0 && table("history", history.map(changeRow));
}

function allListings(open) {
  const listingRow = (listing) => {
    const label = dotted([listing.source, listing.id && `ref.\xa0${listing.id}`]);
    const name = listing === open ? element("b", {}, label) : homeLink(listing, label);
    const link = element("span", { class: "links" }, brokerLink(listing));
    const details = element("p", { class: "quiet" }, statusAndDate(listing), " ", link);
    return row(cell("", name, details), cell("n", money(listing.price)));
  };
  return open.home.listings.length > 1 && table("listings", open.home.listings.map(listingRow));
}

function noteField(home) {
  const input = element("textarea", {
    id: "note",
    rows: 2,
    placeholder: "Your note",
    "aria-label": "Your note",
    input: () => setMark(home, { note: input.value }),
  });
  return input;
}

function homeView(listing) {
  const { home, name, id, source } = listing;
  const streets =
    hasPosition(listing) &&
    externalLink(streetMapUrl(listing, STREET_ZOOM, true), "Street map\xa0↗");
  return [
    element("h2", { id: "panel-title", tabindex: -1 }, name),
    quiet(facts(listing)),
    element(
      "p",
      { class: "quiet reference" },
      dotted([id && `Reference ${id}`, source, sentenceCase(statusAndDate(listing) || "")]),
    ),
    element("p", {}, brokerLinks(home), element("span", { class: "links" }, streets)),
    element("div", { id: "panel-marks" }),
    noteField(home),
    notices(listing),
    worth(listing),
    section("Before you make an offer", bargaining(listing)),
    section("Price history", priceHistory(home)),
    section("Listings of this home", allListings(listing)),
    section("How the estimate adds up", breakdown(listing)),
    section("Comparable homes", comparables(listing)),
    correctionForm(listing),
  ];
}

function missingView() {
  return [
    element("h2", { id: "panel-title", tabindex: -1 }, "This home is not in this report"),
    quiet("Its source may have been removed, or the link was made for another market."),
  ];
}

function selectorOf(link) {
  const name = link.dataset.focus;
  const sectionId = link.closest("main > section")?.id;
  return name && sectionId && `#${sectionId} [data-focus="${name}"]`;
}

function drawPanel() {
  const listing = openListing();
  document.title = listing ? `${listing.name} · FairAsk` : pageTitle;
  if (!state.home) {
    dialog.close();
    if (opener) document.querySelector(opener)?.focus({ preventScroll: true });

    return;
  }
  if (!dialog.open) opener = selectorOf(document.activeElement);
  fill(byId("panel-home"), listing ? homeView(listing) : missingView());
  if (!dialog.open) dialog.showModal();
  dialog.firstElementChild.scrollTop = 0;
  byId("panel-title").focus();
}

/** Drawn apart from the rest, so that saving a note does not replace the field being typed in. */
function drawMarks() {
  const home = openListing()?.home;
  if (!home) return;
  const button = (name, text, click) => element("button", { "data-focus": name, click }, text);
  const toggle = (name, status, textIfOff, textIfOn) => {
    const isOn = markOf(home).status === status;
    const node = button(name, isOn ? textIfOn : textIfOff, () => toggleStatus(home, status));
    node.setAttribute("aria-pressed", isOn);
    return node;
  };
  const hasPhoto = home.listings.some((listing) => listing.photo);
  const photosText = saved.photos ? "Hide photos" : "Load photos";
  const buttons = [
    toggle("star", "starred", "☆ Star", "★ Starred"),
    toggle("dismiss", "dismissed", "Dismiss", "Dismissed"),
    hasPhoto && button("photos", photosText, () => allowPhotos(!saved.photos)),
    button("print", "Print", () => print()),
  ];

  fill(byId("panel-marks"), element("div", { class: "controls" }, buttons), photo(home));
  const note = markOf(home).note ?? "";
  if (byId("note").value !== note) byId("note").value = note;
}

/** The second click of a double click on a name would land on whatever the panel put there. */
function ignoreRestOfOpeningClick() {
  let homeAtFirstClick = state.home;
  const onPress = (event) => {
    if (event.type === "mousedown" && event.detail === 1) homeAtFirstClick = state.home;
    if (event.detail > 1 && state.home !== homeAtFirstClick) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, onPress, { capture: true });
}

export function startPanel() {
  const close = () => update({ home: "" });
  ignoreRestOfOpeningClick();
  byId("panel-close").addEventListener("click", close);
  // The browser closes the dialog on Escape.
  dialog.addEventListener("close", () => dialog.open || close());
  // Its content covers the dialog, so only a press on the backdrop has the dialog as its target.
  dialog.addEventListener("mousedown", (event) => {
    if (event.target !== dialog) return;
    event.preventDefault();
    close();
  });
  subscribe(() => [state.home], drawPanel);
  subscribe(() => [state.home, saved], drawMarks);
}
