// Numbers as the market writes them, and elements in which text can only ever be text.

const MISSING = "–";

function formatter(options) {
  const format = new Intl.NumberFormat(MARKET.locale, { numberingSystem: "latn", ...options });
  return (value) => (value == null ? MISSING : format.format(value).replace("-", "−"));
}

const CURRENCY = MARKET.currency ? { style: "currency", currency: MARKET.currency } : {};
const number = formatter({ maximumFractionDigits: 1 });
const wholeMoney = formatter({ ...CURRENCY, minimumFractionDigits: 0, maximumFractionDigits: 0 });
const about = formatter({ ...CURRENCY, maximumSignificantDigits: 3 });
const signed = formatter({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
const percent = (share) => (share == null ? MISSING : `${signed(100 * share)}%`);
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format; // as Plotly's axes
const money = (value) => (Math.abs(value) < 100 ? about(value) : wholeMoney(value));
const area = (value) =>
  value == null ? MISSING : `${number(value < 200 ? value : Math.round(value))}\xa0${MARKET.unit}`.trim();
const day = (iso) => (iso ? new Date(iso.slice(0, 10)).toUTCString().slice(5, 16).replace(/^0/, "") : MISSING);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentenceCase = (text) => text[0].toUpperCase() + text.slice(1);
const dotted = (parts) => parts.filter(Boolean).join(" · ");

const byId = (id) => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const cell = (kind, ...children) => element("td", { class: kind }, ...children);
const quiet = (text) => text && element("p", { class: "quiet" }, text);
const outLink = (url, text) => element("a", { href: url, target: "_blank", rel: "noreferrer" }, text);
