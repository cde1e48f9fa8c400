// Lists of homes outside the table: one entry, and a list that says how many it has not shown yet.

import { element, fill, quiet } from "fairask/dom.js";
import { about, money, number } from "fairask/formats.js";
import { gapTag, homeLink, shortFacts } from "fairask/listing.js";

const MORE_AT_A_TIME = 100;

export function homeEntry(
  listing,
  { facts = shortFacts(listing), price = listing.price, remark } = {},
) {
  const estimate = listing.estimate != null && `est. ${about(listing.estimate)}`;
  return element(
    "li",
    {},
    element("div", {}, homeLink(listing), quiet(facts)),
    element("div", { class: "n" }, element("b", {}, money(price)), quiet(remark ?? estimate)),
    element("div", { class: "n" }, gapTag(listing), listing.verdict && quiet("vs est.")),
  );
}

export function expandableList(items, toEntry, shownAtFirst) {
  // A button that reveals a single entry would take as much room as the entry.
  const first = items.length === shownAtFirst + 1 ? items : items.slice(0, shownAtFirst);
  const list = element("ol", { class: "ranking" }, first.map(toEntry));
  const button = element("button", { class: "link more-button", click: showMore });

  function labelButton() {
    const left = items.length - list.children.length;
    const next = left > MORE_AT_A_TIME ? `${MORE_AT_A_TIME} of the other` : "the other";
    fill(button, `Show ${next} ${number(left)}`).hidden = left === 0;
  }

  function showMore() {
    const start = list.children.length;
    list.append(...items.slice(start, start + MORE_AT_A_TIME).map(toEntry));
    list.children[start].querySelector("a")?.focus({ preventScroll: true });
    labelButton();
  }

  labelButton();
  return element("div", {}, list, button);
}
