// Web Mercator, as web maps use it: the world is a unit square, with y growing southwards.

export const EQUATOR_KM = 40_075;

const radians = (degrees) => (degrees * Math.PI) / 180;

export const hasPosition = ({ latitude, longitude }) => latitude != null && longitude != null;

export function project({ latitude, longitude }) {
  return {
    x: 0.5 + longitude / 360,
    y: 0.5 - Math.asinh(Math.tan(radians(latitude))) / (2 * Math.PI),
  };
}

export function unproject({ x, y }) {
  return {
    latitude: (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI,
    longitude: (x - 0.5) * 360,
  };
}

/** The length of the square's side at this latitude. */
export const worldKm = (latitude) => EQUATOR_KM * Math.cos(radians(latitude));

/** Close enough over a market's distances. Null unless both have a position. */
export function distanceKm(a, b) {
  if (!hasPosition(a) || !hasPosition(b)) return null;
  const [from, to] = [project(a), project(b)];
  return worldKm(a.latitude) * Math.hypot(from.x - to.x, from.y - to.y);
}

/** A link for the reader to follow. The report itself loads no map tiles: see docs/report.md. */
export function streetMapUrl({ latitude, longitude }, zoom, withMarker) {
  const [lat, lon] = [latitude.toFixed(5), longitude.toFixed(5)];
  const marker = withMarker ? `?mlat=${lat}&mlon=${lon}` : "";
  return `https://www.openstreetmap.org/${marker}#map=${Math.round(zoom)}/${lat}/${lon}`;
}
