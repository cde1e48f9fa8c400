// The form that edits the filters. Each control updates the state, and shows what the state holds.

import { homes } from "fairask/data.js";
import { byId, element, fill } from "fairask/dom.js";
import {
  ANY_STATUS,
  CHOICES,
  DEFAULT_STATUS,
  NO_FILTERS,
  RANGES,
  SWITCHES,
  searchTexts,
} from "fairask/filters.js";
import { exactNumber, parseNumber, sentenceCase } from "fairask/formats.js";
import { collator } from "fairask/sorting.js";
import { state, subscribe, update } from "fairask/state.js";
import { statuses } from "fairask/storage.js";

const setFilter = (name, value, mergeName) => update({ [name]: value, page: "" }, mergeName);

function searchControl() {
  const input = element("input", {
    type: "search",
    name: "search",
    placeholder: "Name, street, place or reference",
    focus: searchTexts, // prepared before the first letter is typed
    input: () => setFilter("search", input.value, "search"),
  });
  subscribe(
    () => [state.search],
    () => {
      // Setting even the same value would interrupt an input method, such as one for Japanese.
      if (input.value !== (state.search ?? "")) input.value = state.search ?? "";
    },
  );
  return element("label", { class: "search" }, "Search", input);
}

function boundInput(range, end) {
  const name = `${range.name}_${end}`;
  const input = element("input", {
    name,
    inputmode: "decimal",
    placeholder: end,
    "aria-label": `${range.label} ${end}`,
  });
  const show = () => {
    input.value = state[name] ? exactNumber(Number(state[name])) : "";
    input.setCustomValidity("");
  };
  input.addEventListener("input", () => {
    const value = parseNumber(input.value);
    const isNumber = !Number.isNaN(value);
    input.setCustomValidity(isNumber ? "" : `Write a number, such as ${exactNumber(1234.5)}.`);
    if (isNumber) setFilter(name, String(value ?? ""), name);
  });
  // Once the reader has finished, the field shows how the text was understood.
  input.addEventListener("change", () => input.reportValidity() && show());
  subscribe(
    () => [state[name]],
    () => {
      const meansTheSame = String(parseNumber(input.value) ?? "") === (state[name] ?? "");
      if (!meansTheSame) show();
    },
  );
  return input;
}

function rangeControl(range) {
  const inputs = [boundInput(range, "from"), boundInput(range, "to")];
  return element("fieldset", { class: range.name }, element("legend", {}, range.label), inputs);
}

/** `options` are `[value, text]`. The first is the default, and has the value "". */
function selectControl(name, label, options) {
  const select = element("select", { name, change: () => setFilter(name, select.value) });
  subscribe(
    () => [state[name]],
    () => {
      const value = state[name] ?? "";
      // An old link may name a place that no home has any more. It still shows as the filter.
      const isKnown = options.some(([known]) => known === value);
      const all = isKnown ? options : [...options, [value, value]];
      fill(
        select,
        all.map(([known, text]) => new Option(text, known)),
      );
      select.value = value;
    },
  );
  return element("label", {}, label, select);
}

function distinct(values) {
  return [...new Set(values)].filter(Boolean).sort(collator.compare);
}

function choiceControl({ name, label, values, wording = String }) {
  const options = distinct(homes.flatMap(values)).map((value) => [value, wording(value)]);
  return options.length > 1 && selectControl(name, label, [["", "Any"], ...options]);
}

function statusControl() {
  const present = distinct(homes.map(({ main }) => main.availability));
  const others = [ANY_STATUS, ...present].filter((status) => status !== DEFAULT_STATUS);
  const options = [
    ["", sentenceCase(DEFAULT_STATUS)],
    ...others.map((status) => [status, sentenceCase(status)]),
  ];
  return present.length > 1 && selectControl("status", "Status", options);
}

function switchControl({ name, label, test, isOffered = () => homes.some(test) }) {
  const box = element("input", {
    type: "checkbox",
    name,
    change: () => setFilter(name, box.checked ? "1" : ""),
  });
  const control = element("label", { class: "chip" }, box, label);
  subscribe(
    () => [state[name], statuses()],
    () => {
      box.checked = Boolean(state[name]);
      control.hidden = !box.checked && !isOffered();
    },
  );
  return control;
}

export function startFilterForm() {
  const fields = [searchControl(), ...RANGES.map(rangeControl)];
  fill(byId("filter-fields"), fields, statusControl(), CHOICES.map(choiceControl));
  byId("filter-switches").prepend(...SWITCHES.map(switchControl));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear-filters").addEventListener("click", () => {
    // Text that is no number never reached the state, so no update would remove it.
    for (const input of byId("filters").querySelectorAll("input:invalid")) {
      input.value = "";
      input.setCustomValidity("");
    }
    update(NO_FILTERS);
  });
}
