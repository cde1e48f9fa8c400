// CSV files that the page makes, written like the pipeline's own.

import { listings, placeOf } from "fairask/data.js";
import { element } from "fairask/dom.js";
import { markOf } from "fairask/storage.js";

const FORMULA_START = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel reads the file in the local code page

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = FORMULA_START.test(value) ? `'${value}` : value;
  // Semicolons and tabs are quoted too, since some spreadsheets split cells at them.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLine = (values) => values.map(csvCell).join(",");

const LISTING_FIELDS = [
  "id",
  "name",
  "url",
  "availability",
  "price",
  "estimate",
  "low",
  "high",
  "verdict",
  "gap",
  "bargain_rank",
  "rent_estimate",
  "gross_yield",
  "net_yield",
  "area",
  "rooms",
  "bedrooms",
  "bathrooms",
  "property_type",
  "address",
  "date",
  "gone_on",
  "days_on_market",
  "price_cuts",
  "source",
].filter((field) => field in listings[0]);
const COLUMNS = [...LISTING_FIELDS, "place", "other_urls", "shortlist", "note"];

export function recordOf(home) {
  const { main } = home;
  const others = home.current.filter((listing) => listing !== main);
  return {
    ...main,
    gap: main.gap && Number(main.gap.toFixed(4)),
    place: placeOf(main),
    other_urls: others
      .map(({ url }) => url)
      .join(" ")
      .trim(),
    shortlist: markOf(home).status,
    note: markOf(home).note,
  };
}

export function downloadCsv(fileName, records) {
  const rows = [COLUMNS, ...records.map((record) => COLUMNS.map((column) => record[column]))];
  const text = `${BYTE_ORDER_MARK}${rows.map(csvLine).join("\r\n")}\r\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: fileName }).click();
}
