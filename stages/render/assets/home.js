// Fills the view of one home from a valuation, in the shape that `predict --json` prints.

const VERDICT_WORDS = {
  below: "below the range",
  within: "within the range",
  above: "above the range",
  suspect: "probably a mistake in the listing",
};
const CHANGE_WORDS = { new: "Listed", price_cut: "Price cut", price_rise: "Price rise", gone: "Gone", back: "Back" };
const LISTED = "This home is among the listings. Its own price is left out of the estimate.";
const MOST_ASSUMED = 8;
const NAME_LENGTH = 90;

function homeView(valuation) {
  const { home, estimate, low, high } = valuation;
  const kind = valuation.price_kind === "sold" ? "sale price" : "asking price";
  const slots = {
    name: [nameOf(home)],
    facts: [factsOf(home)],
    links: (valuation.links ?? [home.url]).filter(Boolean).map((url) => outLink(url, `${hostOf(url)} ↗`)),
    meaning: [dotted([`Estimated ${kind}`, valuation.date && day(valuation.date)])],
    estimate: [about(estimate)],
    range: [`Eight in ten such homes are between ${about(low)} and ${about(high)}.`],
    gauge: gauge(valuation),
    verdict: verdictOf(valuation),
    notices: [...valuation.flags, ...(valuation.warnings ?? []), ...(valuation.listing ? [LISTED] : [])].map((text) => element("li", {}, text)),
    breakdown: breakdownRows(valuation),
    comparables: valuation.comparables.map(comparableRow),
    history: (valuation.history ?? []).map(historyRow),
    assumed: [assumptions(valuation.assumed ?? {})],
  };
  const view = byId("home-view").content.cloneNode(true);
  for (const [name, given] of Object.entries(slots)) {
    const slot = view.querySelector(`[data-slot=${name}]`);
    const content = given.filter(Boolean);
    if (content.length) slot.append(...content);
    else (slot.closest("section") ?? slot).remove();
  }
  return view;
}

const namedArea = (size) => (MARKET.unit ? "" : "area ") + area(size);
const hostOf = (url) => url.split("/")[2].replace(/^www\./, "");

function nameOf(home) {
  const place = home.neighborhood ?? home.city ?? home.postal_code;
  const kind = sentenceCase(home.property_type || "home");
  const name = home.name ?? home.title ?? home.address ?? (place ? `${kind} in ${place}` : kind);
  return name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH - 1)}…` : name;
}

function factsOf(home) {
  const fact = (field, words) => home[field] != null && words(home[field]);
  const unlessNamed = (text) => !nameOf(home).includes(text) && text;
  return dotted([
    fact("area", namedArea),
    ...["room", "bedroom", "bathroom"].map((noun) => fact(`${noun}s`, (n) => counted(n, noun))),
    fact("parking", (n) => counted(n, "parking place")),
    fact("floor", (n) => `floor ${n}`),
    fact("lot_area", (size) => `lot ${area(size)}`),
    fact("year_built", (year) => `built ${year}`),
    fact("monthly_fee", (fee) => fee > 0 && `fee ${money(fee)} a month`),
    fact("address", unlessNamed),
    fact("neighborhood", unlessNamed),
  ]);
}

function gauge({ home, estimate, low, high, verdict }) {
  const width = high - low || 1;
  // A wild price stops at the edge, so that the range stays readable.
  const price = home.price && Math.min(Math.max(home.price, low - width), high + width);
  const [start, end] = [Math.min(low, price || low), Math.max(high, price || high)];
  const at = (value) => (100 * (value - start)) / (end - start || 1);
  const mark = (kind, value, text) => element("span", { class: kind, style: `left:${at(value)}%` }, text);
  return [
    element("span", { class: "band", style: `left:${at(low)}%;width:${at(high) - at(low)}%` }),
    mark("middle", estimate),
    mark("low", low, about(low)),
    mark("high", high, about(high)),
    price && mark(`price ${verdict}`, price, money(home.price)),
  ];
}

function verdictOf({ home, estimate, verdict, today }) {
  const verb = home.price_kind === "sold" ? "Sold for" : "Asking";
  const judged = verdict && [
    `${verb} ${money(home.price)}, ${percent(home.price / estimate - 1)} against the estimate: `,
    element("span", { class: `tag ${verdict}` }, VERDICT_WORDS[verdict]),
  ];
  return [...(judged || []), today && element("br", {}), today];
}

function breakdownRows({ breakdown, estimate }) {
  if (breakdown.length < 2) return [];
  // Rounded like the estimate; the first part takes what rounding leaves, so that they add up.
  const step = 10 ** (Math.floor(Math.log10(Math.abs(estimate) || 1)) - 2);
  const rounded = (amount) => Math.round(amount / step) * step;
  const [first, ...rest] = breakdown.map(({ part, amount }) => ({ part, amount: rounded(amount) }));
  const parts = rest.filter(({ amount }) => amount);
  const base = rounded(estimate) - parts.reduce((sum, { amount }) => sum + amount, 0);
  const widest = Math.max(...parts.map(({ amount }) => Math.abs(amount)));
  const row = (kind, name, text, size) =>
    element("tr", { class: kind }, cell("", name), cell("bar", size && element("i", { style: `--size:${size}` })), cell("n", text));
  return [
    row("", first.part, money(base)),
    ...parts.map(({ part, amount }) => row("", part, (amount > 0 ? "+" : "−") + money(Math.abs(amount)), amount / widest)),
    row("total", "Estimate", about(estimate)),
  ];
}

function comparableRow(home) {
  const name = nameOf(home);
  const opener = home.opens && element("button", { class: "link", "data-row": home.row }, name);
  const facts = dotted([
    home.area && namedArea(home.area),
    home.bedrooms != null && `${number(home.bedrooms)} bed`,
    home.distance_km != null && `${number(home.distance_km)} km away`,
    home.date && `${home.price_kind === "sold" ? "sold" : "listed"} ${day(home.date)}`,
  ]);
  const title = opener || (home.url ? outLink(home.url, name) : name);
  return element("tr", {}, cell("", title, quiet(facts)), cell("n", money(home.price)), cell("n", about(home.adjusted_price)));
}

function historyRow({ date, change, old_price, new_price }) {
  const prices = [old_price, new_price].filter(Boolean).map(money).join(" → ");
  return element("tr", {}, cell("", day(date)), cell("", CHANGE_WORDS[change]), cell("n", prices));
}

function assumptions(assumed) {
  const shown = (field, value) => (typeof value !== "number" || field.includes("year") ? value : number(value));
  const facts = Object.entries(assumed).map(([field, value]) => `${field.replaceAll("_", " ")} ${shown(field, value)}`);
  const more = facts.length > MOST_ASSUMED && `and ${facts.length - MOST_ASSUMED} more`;
  return dotted([...facts.slice(0, MOST_ASSUMED), more]);
}
