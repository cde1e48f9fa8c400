// The table of listings: it sorts, searches, filters and turns pages.

const PAGE_ROWS = 15;
const gapTag = ({ gap, verdict }) =>
  verdict ? element("span", { class: `tag ${verdict}` }, verdict === "suspect" ? "suspect" : percent(gap)) : MISSING;
const homeCell = (home) => [
  element("button", { class: "link" }, home.name),
  quiet(dotted([
    home.availability !== "on offer" && home.availability,
    !home.name.includes(home.neighborhood) && home.neighborhood,
    home.date && day(home.date),
  ])),
];
const COLUMNS = [
  { key: "name", title: "Home", kind: "", show: homeCell },
  { key: "area", title: "Area", kind: "n wide", show: (home) => [area(home.area)] },
  { key: "rooms", unless: "bedrooms", title: "Rooms", kind: "n wide", show: (home) => [number(home.rooms)] },
  { key: "bedrooms", title: "Beds", kind: "n wide", show: (home) => [number(home.bedrooms)] },
  { key: "days_on_market", title: "Days listed", kind: "n wide", show: (home) => [number(home.days_on_market) + (home.days_at_least && home.days_on_market != null ? "+" : "")] },
  { key: "price", title: "Price", kind: "n", show: (home) => [money(home.price)] },
  { key: "estimate", title: "Estimate", kind: "n", show: (home) => [about(home.estimate)] },
  { key: "low", title: "Range", kind: "n wide", show: (home) => [`${about(home.low)} – ${about(home.high)}`] },
  { key: "gap", title: "Gap", kind: "n", show: (home) => [gapTag(home)] },
];

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(MARKET.locale, { numeric: true });

function startTable(homes) {
  const form = byId("filters");
  const stated = (key) => homes.filter((home) => home[key]).length;
  const columns = COLUMNS.filter(({ key, unless }) => key === "gap" || stated(key) > stated(unless));
  const order = homes.some((home) => home.bargain_rank) ? { key: "bargain_rank", sign: 1 } : { key: "date", sign: -1 };
  let [matching, page] = [homes, 0];

  function draw() {
    const rows = matching.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    const toRow = (home) => element("tr", { "data-row": home.row }, ...columns.map(({ kind, show }) => cell(kind, ...show(home))));
    byId("table").tBodies[0].replaceChildren(...rows.map(toRow));
    const last = page * PAGE_ROWS + rows.length;
    byId("count").textContent = rows.length
      ? `${number(last - rows.length + 1)}–${number(last)} of ${number(matching.length)}`
      : "No listing matches.";
    byId("previous").disabled = page === 0;
    byId("next").disabled = last === matching.length;
  }

  function refresh() {
    [matching, page] = [homes.filter(filterOf(form)).sort(comparerOf(order)), 0];
    draw();
  }

  function heading({ key, title, kind }) {
    const th = element("th", { class: kind }, element("button", {}, title));
    th.onclick = () => {
      Object.assign(order, { key, sign: order.key === key ? -order.sign : 1 });
      th.parentNode.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      th.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
      refresh();
    };
    return th;
  }

  offerChoices(form, homes);
  form.elements.rooms.hidden ||= stated("rooms") <= stated("bedrooms");
  byId("table").tHead.append(element("tr", {}, ...columns.map(heading)));
  form.oninput = refresh;
  form.onsubmit = (event) => event.preventDefault();
  byId("previous").onclick = () => draw(page--);
  byId("next").onclick = () => draw(page++);
  refresh();
}

function offerChoices(form, homes) {
  for (const control of form.querySelectorAll("select, [type=number]")) {
    const values = [...new Set(homes.map((home) => home[control.name]))].filter((value) => value != null);
    control.hidden = values.length < 2;
    if (control.options) {
      const label = (value) => sentenceCase(control.name === "verdict" && value !== "suspect" ? VERDICT_WORDS[value] : value);
      control.append(...values.sort(collator.compare).map((value) => new Option(label(value), value)));
    }
  }
}

function filterOf(form) {
  const { search, price, area, rooms, bedrooms, ...choices } = Object.fromEntries(new FormData(form));
  const words = folded(search).split(/\s+/).filter(Boolean);
  const chosen = Object.entries(choices).filter(([, value]) => value);
  const text = (home) => (home.text ??= folded(dotted([home.name, home.id, home.address, home.neighborhood, home.city, home.postal_code])));
  return (home) =>
    chosen.every(([field, value]) => home[field] === value) &&
    (!price || (home.price ?? Infinity) <= +price) &&
    (!area || home.area >= +area) &&
    (!rooms || home.rooms >= +rooms) &&
    (!bedrooms || home.bedrooms >= +bedrooms) &&
    words.every((word) => text(home).includes(word));
}

function comparerOf({ key, sign }) {
  return ({ [key]: a }, { [key]: b }) => {
    if (a == null || b == null) return (a == null) - (b == null); // gaps go last, either way
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  };
}
