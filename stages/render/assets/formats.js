// Writes numbers as the market writes them, and reads them back. formats.py is the same for Python.

/** The market's `locale`, `currency`, `deal`, `unit` of area and `distance_unit`. */
export const MARKET = JSON.parse(document.getElementById("number-formats").textContent);
export const MISSING = "–";
export const ESTIMATE_DIGITS = 3; // more would claim a precision that no estimate has
export const KM_PER_MILE = 1.609344;

const CURRENCY = MARKET.currency ? { style: "currency", currency: MARKET.currency } : {};
const numberFormat = (options) =>
  new Intl.NumberFormat(MARKET.locale, {
    numberingSystem: "latn",
    useGrouping: "always",
    ...options,
  });

export function formatter(options) {
  const { format } = numberFormat(options);
  return (value) => (value == null ? MISSING : format(value).replace("-", "−"));
}

export const number = formatter({ maximumFractionDigits: 1 });
export const exactNumber = formatter({ maximumFractionDigits: 6 });
const signedNumber = formatter({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
const oneDecimal = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
const wholeMoney = formatter({ ...CURRENCY, minimumFractionDigits: 0, maximumFractionDigits: 0 });

export const exactMoney = formatter({
  ...CURRENCY,
  maximumFractionDigits: 10,
  trailingZeroDisplay: "stripIfInteger",
});

/** An estimated amount. */
export function about(value, digits = ESTIMATE_DIGITS) {
  return value == null ? MISSING : exactMoney(Number(value.toPrecision(digits)));
}

/** A stated amount, in whole units unless it is small. */
export const money = (value) => (Math.abs(value) < 100 ? about(value) : wholeMoney(value));

export const percent = (share) => (share == null ? MISSING : `${oneDecimal(100 * share)}%`);
export const signedPercent = (share) => (share == null ? MISSING : `${signedNumber(100 * share)}%`);

export function area(value) {
  if (value == null) return MISSING;
  return `${number(value < 200 ? value : Math.round(value))}\xa0${MARKET.unit}`.trim();
}

export function distance(km) {
  const value = MARKET.distance_unit === "mi" ? km / KM_PER_MILE : km;
  const text = value < 0.1 ? `under ${number(0.1)}` : number(value);
  return `${text}\xa0${MARKET.distance_unit}`;
}

/** "2027-03-01" becomes "1 Mar 2027". */
export function day(iso) {
  if (!iso) return MISSING;
  const [, dayOfMonth, month, year] = new Date(iso.slice(0, 10)).toUTCString().split(" ");
  return `${Number(dayOfMonth)}\xa0${month}\xa0${year}`;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sentenceCase = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const columnInWords = (column) => column.replaceAll("_", " ");
export const dotted = (parts) => parts.filter(Boolean).join(" · ");

const sampleParts = numberFormat(CURRENCY).formatToParts(1234567.5);
const partOfSample = (type) => sampleParts.find((part) => part.type === type)?.value;
export const GROUP_MARK = partOfSample("group") ?? "";
export const DECIMAL_MARK = number(0.5).charAt(1);
/** The unit of an amount, for the title of an axis or a field. */
export const CURRENCY_SIGN = partOfSample("currency") ?? "";
export const withUnit = (title, unit) => (unit ? `${title} (${unit})` : title);

const MULTIPLIERS = { k: 1e3, m: 1e6 };

/**
 * Reads a number as a reader types or pastes it: "R$ 400.000", "400,000", "87,5 m²", "1.2m".
 * Gives null for a blank, and NaN for text that is no number.
 */
export function parseNumber(text) {
  if (!text.trim()) return null;
  const bare = [CURRENCY_SIGN, MARKET.unit, "m2"]
    .reduce((rest, unit) => rest.replace(unit, ""), text)
    .replace(/[\s'’%\p{Sc}]/gu, "");
  const [, digits, suffix] = bare.toLowerCase().match(/^([\d.,]*\d)[.,]?([km]?)$/) ?? [];
  if (!digits) return Number.NaN;
  const groups = digits.split(/[.,]/);
  const marks = digits.match(/[.,]/g) ?? [];
  // The last mark sets off thousands if three digits follow it, unless it is this market's
  // decimal mark and occurs only there.
  const isOwnDecimalMark = marks.indexOf(DECIMAL_MARK) === marks.length - 1;
  const hasFraction = marks.length > 0 && (groups.at(-1).length !== 3 || isOwnDecimalMark);
  const fraction = hasFraction ? groups.pop() : "0";
  return Number(`${groups.join("")}.${fraction}`) * (MULTIPLIERS[suffix] ?? 1);
}
