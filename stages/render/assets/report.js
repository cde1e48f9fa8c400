// Starts the report's views, and handles the links that are all over the page.

import { drawAccuracy } from "fairask/accuracy_chart.js";
import { startChanges } from "fairask/changes.js";
import { byId } from "fairask/dom.js";
import { startFilterForm } from "fairask/filter_form.js";
import { hasFilters, NO_FILTERS } from "fairask/filters.js";
import { startLine } from "fairask/line.js";
import { startMap } from "fairask/map.js";
import { startPanel } from "fairask/panel.js";
import { startShortlist } from "fairask/shortlist.js";
import { state, update } from "fairask/state.js";
import { startTable } from "fairask/table.js";
import { drawTrends } from "fairask/trends.js";

/** Scrolls to a section, and lets the keyboard go on from there. */
function goTo(id) {
  const section = byId(id);
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

/**
 * Followed by the browser, a link within the page would replace the whole state. There are three
 * kinds: `data-home` opens a home, `#name=value` sets those filters alone, `#id` goes to a section.
 */
function followLink(event) {
  const target = event.target.closest("a, button, [data-home]");
  const href = target?.getAttribute("href") ?? "";
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (wantsNewTab || !(target?.dataset.home || href.startsWith("#"))) return;
  event.preventDefault();
  if (target.dataset.home) {
    update({ home: target.dataset.home });
  } else if (href.includes("=")) {
    update({ ...NO_FILTERS, view: "", ...Object.fromEntries(new URLSearchParams(href.slice(1))) });
    goTo("listings");
  } else {
    goTo(href.slice(1));
  }
}

startFilterForm();
startTable();
startShortlist();
if (byId("changes")) startChanges();
if (byId("map")) startMap();
document.addEventListener("click", followLink);

// After a reload or Back, the browser restores the scroll position itself.
const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (isNewVisit && (hasFilters() || state.sort)) byId("listings").scrollIntoView();
startPanel();
document.body.dataset.ready = "";

// The charts' data is prepared only once the table is on the screen.
setTimeout(() => {
  if (byId("trends")) drawTrends();

  if (byId("line")) startLine();
  drawAccuracy();
});
