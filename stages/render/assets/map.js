// The map: homes in Web Mercator, where the world is a unit square. Streets load only on request.

const TILES = "https://tile.openstreetmap.org";
const EQUATOR_KM = 40075;
const radians = (degrees) => (degrees * Math.PI) / 180;
const eastOf = (home) => home.longitude / 360 + 0.5;
const northOf = (home) => Math.asinh(Math.tan(radians(home.latitude))) / (2 * Math.PI) + 0.5;

function distanceKm(a, b) {
  if (a.latitude == null || b.latitude == null) return null;
  return EQUATOR_KM * Math.cos(radians(a.latitude)) * Math.hypot(eastOf(a) - eastOf(b), northOf(a) - northOf(b));
}

async function drawMap({ homes }) {
  const chart = byId("map-chart");
  const placed = homes.filter((home) => home.latitude != null && home.longitude != null && home.presence !== "gone");
  const whole = [eastOf, northOf].map((coordinate) => mainExtent(placed.map(coordinate)));
  let wanted = whole;

  function draw() {
    const [x, y] = filling(wanted, chart.clientWidth / chart.clientHeight);
    const within = (value, [start, end]) => start <= value && value <= end;
    const inView = placed.filter((home) => within(eastOf(home), x) && within(northOf(home), y));
    const drawn = evenSample(inView, MOST_DOTS);
    byId("map-note").textContent = drawn.length < inView.length ? `Showing ${number(drawn.length)} of ${number(inView.length)}; zoom in for the rest.` : "";
    const streets = byId("streets").checked;
    byId("map-credit").hidden = !streets;
    const size = drawn.length < 500 ? 10 : chart.clientWidth < 600 ? 4 : 6;
    const layer = (name, test) => dots(drawn.filter(test), eastOf, northOf, { color: tone(name), size, opacity: name === "within" ? 0.55 : 0.85 });
    const traces = [
      layer("within", ({ verdict }) => verdict !== "above" && verdict !== "below"),
      ...["above", "below"].map((name) => layer(name, ({ verdict }) => verdict === name)),
    ];
    const axis = { visible: false, fixedrange: false, automargin: false };
    return plot("map-chart", traces, {
      xaxis: { ...axis, range: x }, yaxis: { ...axis, range: y }, margin: { l: 0, r: 0, t: 0, b: 0 },
      dragmode: "zoom", plot_bgcolor: "white", images: streets ? tiles(x, y, chart.clientWidth) : [],
      ...(streets ? {} : { annotations: placeLabels(inView, x, y, chart.clientWidth) }),
    });
  }

  await draw();
  chart.on("plotly_relayout", (change) => {
    if (!change.autosize) wanted = [chart.layout.xaxis.range, chart.layout.yaxis.range];
    draw();
  });
  byId("streets").onchange = draw;
  byId("map-reset").onclick = () => draw((wanted = whole));
}

// The span that holds the market, whatever a few wrong coordinates say.
function mainExtent(values) {
  const [low, high] = [quantile(values, 0.05), quantile(values, 0.95)];
  const near = values.filter((value) => value >= low - (high - low) && value <= high + (high - low));
  const [start, end] = [quantile(near, 0), quantile(near, 1)];
  const margin = Math.max(0.04 * (end - start), 0.2 / EQUATOR_KM);
  return [start - margin, end + margin];
}

// Widens one span so that a kilometre is as long across the chart as up it.
function filling([x, y], aspect) {
  const height = Math.max(y[1] - y[0], (x[1] - x[0]) / aspect);
  const around = ([start, end], size) => [(start + end - size) / 2, (start + end + size) / 2];
  return [around(x, height * aspect), around(y, height)];
}

function tiles(x, y, pixels) {
  const zoom = Math.max(0, Math.min(18, Math.round(Math.log2(pixels / 256 / (x[1] - x[0])))));
  const count = 2 ** zoom;
  const index = (position) => Math.max(0, Math.min(count - 1, Math.floor(position * count)));
  const images = [];
  for (let column = index(x[0]); column <= index(x[1]); column++) {
    for (let row = index(1 - y[1]); row <= index(1 - y[0]); row++) {
      images.push({
        source: `${TILES}/${zoom}/${column}/${row}.png`, xref: "x", yref: "y", layer: "below", opacity: 0.55,
        x: column / count, y: 1 - row / count, sizex: 1 / count, sizey: 1 / count, sizing: "stretch",
      });
    }
  }
  return images;
}

// Without streets, the names of the largest neighbourhoods give the bearings.
function placeLabels(homes, x, y, pixels) {
  const places = new Map();
  for (const home of homes) {
    const name = home.neighborhood ?? home.city ?? home.postal_code;
    if (name) (places.get(name) ?? places.set(name, []).get(name)).push(home);
  }
  const pixel = (x[1] - x[0]) / pixels;
  const labels = [];
  for (const [name, members] of [...places].sort((a, b) => b[1].length - a[1].length).slice(0, 30)) {
    const [east, north] = [eastOf, northOf].map((coordinate) => quantile(members.map(coordinate), 0.5));
    if (labels.some((label) => Math.abs(label.x - east) < 130 * pixel && Math.abs(label.y - north) < 40 * pixel)) continue;
    labels.push({ x: east, y: north, text: inert(name.slice(0, 24)), showarrow: false, bgcolor: "#ffffffc8", font: { color: tone("ink"), size: 11 } });
  }
  return labels;
}
