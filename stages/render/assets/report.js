// Unpacks the listings, starts the table at once, and then draws the charts one by one.

let market;

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("payload").textContent), (sign) => sign.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const all = rowsOf(data.homes);
  for (const [index, home] of all.entries()) {
    home.opens = index < data.shown; // the rest came along as comparables
    home.gap = home.price && home.estimate > 0 ? home.price / home.estimate - 1 : null;
    const offMarket = [home.presence, home.status].find((word) => word && word !== "listed" && word !== "active");
    home.availability = offMarket ?? (home.price_kind === "sold" ? "sold" : "on offer");
  }
  const byRow = new Map(all.map((home) => [home.row, home]));
  return { ...data, homes: all.slice(0, data.shown), changes: rowsOf(data.changes), byRow };
}

function rowsOf(columns) {
  const entries = Object.entries(columns);
  return columns.home.map((_, index) => Object.fromEntries(entries.map(([name, values]) => [name, values[index]])));
}

function valuationOf(home) {
  const { parts, meaning } = market.model;
  const comparable = (n) => {
    const other = market.byRow.get(home[`comparable_${n}`]);
    return other && { ...other, adjusted_price: home[`adjusted_${n}`], distance_km: distanceKm(home, other) };
  };
  const kind = meaning.price_kind === "sold" ? "sale price" : "asking price";
  const moved = Math.abs(home.estimate_today / home.estimate - 1) > 0.005;
  return {
    ...home,
    home,
    today: moved && `Its likely ${kind}${meaning.date ? ` on ${day(meaning.date)}` : ""}: ${about(home.estimate_today)}.`,
    links: [...new Set([home, ...market.homes.filter((other) => other.home === home.home)].map(({ url }) => url))],
    flags: noticesOf(home),
    breakdown: Object.entries(parts).map(([column, part]) => ({ part, amount: home[column] ?? 0 })),
    comparables: [1, 2, 3, 4, 5].map(comparable).filter(Boolean),
    history: market.changes.filter((change) => change.home === home.home),
  };
}

function noticesOf(home) {
  return [
    home.outlier && `Left out of the fit: ${home.outlier}`,
    home.caveat && `The price may not buy the whole home. The listing says “${home.caveat}”.`,
    home.flag,
    home.presence === "gone" && "This listing has been taken down.",
    home.presence === "unconfirmed" && "This listing has not been seen for two weeks or more.",
    home.status === "sold" && home.price_kind !== "sold" && "This home has been sold.",
    home.status === "withdrawn" && "This home has been withdrawn.",
    home.status === "pending" && "A sale is already under way.",
  ].filter(Boolean);
}

function openHome(row) {
  const dialog = document.querySelector("dialog");
  byId("opened").replaceChildren(homeView(valuationOf(market.byRow.get(row))));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function onClick({ target }) {
  const opener = !target.closest("a") && target.closest("[data-row]");
  if (opener) openHome(Number(opener.dataset.row));
  else if (target.matches("dialog, .close")) target.closest("dialog").close(); // its backdrop, that is
}

// Plotly is large. Loaded like this, it is compiled in the background while the page already works.
function loadPlotly() {
  const source = new Blob([byId("plotly").textContent], { type: "text/javascript;charset=utf-8" });
  const script = element("script", { src: URL.createObjectURL(source) });
  document.body.append(script);
  return new Promise((resolve) => (script.onload = resolve));
}

async function start() {
  const breathe = () => new Promise((resolve) => setTimeout(resolve, 20));
  market = await unpack();
  startTable(market.homes);
  if (market.model.line) startPriceBox(market);
  document.addEventListener("click", onClick);
  await loadPlotly();
  const charts = { map: drawMap, trend: drawTrend, line: drawLine, "cost-start": drawCosts, accuracy: drawAccuracy };
  for (const [name, draw] of Object.entries(charts)) {
    await breathe();
    if (byId(`${name}-chart`)) await draw(market);
  }
  document.body.dataset.drawn = "";
}

start();
