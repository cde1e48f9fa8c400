"""Finds the homes in any tree of objects and lists: JSON-LD, page state, API replies, XML feeds.

No dialect is known here. All the values under one path form a column, as in a spreadsheet, and
each column is labelled once, by its keys and a sample of its values. The objects whose columns
add up to homes are a record set.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from stages.extract.data.json_paths import (
    Path,
    is_set,
    items_in,
    key_role,
    objects_in,
    text_of,
    write_path,
)
from stages.extract.documents import MAX_DEPTH, XML_TEXT, JsonObject, too_deep
from stages.extract.page import value_of
from stages.extract.selectors import texts_of_value
from stages.extract.text_runs import FEW_WORDS, read_figures
from stages.extract.values import FIGURE_FIELDS, is_bare, value_in
from stages.parse import meanings
from stages.parse.field_names import (
    COUNTS,
    GUESS,
    PARTS,
    PLACES,
    PRICES,
    SIZES,
    Label,
    field_of_child,
    field_of_name,
    with_unit,
)
from stages.parse.field_values import COORDINATE_PAIR, column_fits
from stages.parse.phrases import says, words_of
from stages.parse.withheld import FLAGS
from stages.spec.columns import STANDARD

IDENTITY = frozenset(("id", "url", "slug", "title"))
SUBSTANCE = SIZES | {"latitude", "coordinates", "property_type", *PLACES[:4]}

_KEPT_FIELDS = frozenset((*STANDARD, *PARTS, *FLAGS, "slug"))
_RIVALS = {name: (name, "coordinates") for name in ("latitude", "longitude")}
_UNNAMED = GUESS + 2  # the penalty of a column that only its values explain, such as "3 beds"
_PER_LEVEL = 0.3  # penalty for each object between a record and its value
_SAMPLE = 16  # values by which a column is judged
_LIST_SAMPLE = 48  # the same for lists of facts, of which only some items are any one field
_COLUMNS_PER_FIELD = 4
_MOST_KEYS_IN_A_VALUE = 10  # of an object such as {label, value, unit}
_MOST_LABELS = 200  # in one list of labelled values
_SMALLEST_AREA = 8  # a smaller typical "size" counts rooms, or is a code
_TOKEN = re.compile(r"[\w/=+-]+", re.ASCII)  # an id or a code, which spells figures by accident
# A key that differs from record to record, such as `Ad:48200` or `search({"page":2})`.
_VARYING_KEY = re.compile(r"([A-Za-z_]+[:(]|[A-Za-z]+[_-](?=\d{3}))?(?(1).+|.*(?:\d{3}|^\d+$|/).*)")


@dataclass(frozen=True)
class Column:
    path: Path
    field: str
    penalty: float  # of two columns for one field, the lower wins
    count: int  # of its values
    unit: str = ""

    def query(self, start: str = "$") -> str:
        return write_path(self.path, start) + (f" as {self.unit}" if self.unit else "")


@dataclass(eq=False)
class RecordSet:
    path: Path
    records: list[JsonObject]
    columns: list[Column]  # for each field the best first
    is_similar: bool  # "similar homes", "recently viewed"

    @property
    def is_side(self) -> bool:
        """Whether these are pins on a map or featured homes."""
        return says(" ".join(map(str, self.path[-3:]))[:200], "side_part")

    def chosen_columns(self) -> list[Column]:
        """Each field's best column, and the next ones while some records still lack the field."""
        chosen = []
        complete: set[str] = set()
        for column in sorted(self.columns, key=lambda column: column.penalty):
            is_guessed_price = column.field in PRICES and column.penalty >= GUESS
            rivals = PRICES if is_guessed_price else _RIVALS.get(column.field, (column.field,))
            if complete.isdisjoint(rivals):
                chosen.append(column)
            if column.count >= len(self.records) and column.field not in (*FLAGS, "caveat"):
                complete.add(column.field)
        types = [column for column in self.columns if column.field == "property_type"]
        if len(types) > 1:  # RESO has a type and a subtype
            chosen.append(replace(types[1], field="category"))
        return chosen


def find_record_sets(
    roots: list[Any], country: str | None, price: float | None = None
) -> list[RecordSet]:
    """A column that holds the example `price` is taken for prices, whatever its name."""
    finder = _Finder(country, price)
    # Scripts have nothing to do with each other unless they have the same shape.
    by_shape = defaultdict(list)
    for root in objects_in(roots):
        by_shape[next(iter(root), None), text_of(root.get("@type"))].append(root)
    for objects in by_shape.values():
        columns = finder.columns_of(objects, None, (), is_item=True)
        if _describes_things(columns):
            finder.add_set((), objects, columns)
    return finder.sets


def record_set_at(path: Path, records: list[JsonObject], country: str | None) -> RecordSet:
    """The columns of objects that are known to be the records."""
    columns = _Finder(country, None).columns_of(records, None, ("",), is_item=True)
    return RecordSet(path, records, columns, is_similar=False)


def is_home(fields: set[str]) -> bool:
    return not fields.isdisjoint(PRICES) and not fields.isdisjoint(SUBSTANCE)


def _fields(columns: list[Column]) -> set[str]:
    return {column.field for column in columns}


def _describes_things(columns: list[Column]) -> bool:
    """Homes, or parts of homes that can be joined to the rest: offers, pins on a map."""
    fields = _fields(columns)
    if fields.isdisjoint(IDENTITY):
        return is_home(fields) and len(fields) > 2
    return not fields.isdisjoint((*PRICES, *SIZES, "latitude", "coordinates"))


class _Finder:
    def __init__(self, country: str | None, price: float | None) -> None:
        self.country, self.price = country, price
        self.sets: list[RecordSet] = []
        # Frameworks share objects and link them in circles, so each group is read once.
        self.seen: dict[tuple[Any, ...], tuple[list[Column], list[JsonObject]]] = {}

    def add_set(self, path: Path, records: list[JsonObject], columns: list[Column]) -> None:
        self.sets.append(RecordSet(path, records, columns, _is_similar(path)))

    def columns_of(
        self, objects: list[JsonObject], label: Label | None, path: Path, *, is_item: bool
    ) -> list[Column]:
        """The labelled columns of these objects, with paths that start at them."""
        identity = (label, _is_similar(path), *map(id, objects))
        if identity not in self.seen:
            if len(path) > MAX_DEPTH // 2:
                raise too_deep()
            self.seen[identity] = ([], objects)  # kept alive, so that no id() is reused
            columns = self._labelled_values(objects)
            if columns is None:
                columns = self._by_key(objects, label, path, is_item)
            self.seen[identity] = (_best_columns(columns), objects)
        return self.seen[identity][0]

    def _by_key(
        self, objects: list[JsonObject], outer: Label | None, path: Path, is_item: bool
    ) -> list[Column]:
        own: list[Column] = []
        homes: list[tuple[str, list[JsonObject], list[Column]]] = []
        by_key = _values_by_key(objects)
        for key, values in by_key.items():
            label = self._label(outer, key, by_key)
            is_vague = label is None or label.penalty >= GUESS
            if (label and label.field == "private") or (is_vague and says(key[:100], "media")):
                continue
            is_foreign = is_vague and (says(key[:100], "foreign") or _is_similar((key,)))
            if not is_foreign:
                own += _below(key, self._leaf_columns(key, values, label), 0)
            children = list({id(one): one for one in objects_in(values)}.values())
            if not children:
                continue
            is_list = len(children) > len(objects) or isinstance(values[0], list)
            inner = self.columns_of(
                children, None if is_foreign else label, (*path, key), is_item=is_list
            )
            if _are_several(inner, len(objects)) or (is_foreign and is_home(_fields(inner))):
                self.add_set((*path, key), children, inner)
            elif is_foreign:
                continue
            elif is_home(_fields(inner)) and not IDENTITY.isdisjoint(_fields(inner)):
                homes.append((key, children, inner))
            else:
                own += _below(key, _columns_for_parent(inner, label), _PER_LEVEL)
        # An object either wraps its home and adds to it, or is state that merely holds one.
        is_wrapper = (is_item and bool(path)) or "@type" in by_key or "@graph" in by_key
        is_wrapper = is_wrapper or not _fields(own).isdisjoint(PRICES)
        for key, children, inner in homes:
            if len(homes) == 1 and is_wrapper:
                own += _below(key, inner, _PER_LEVEL)
            else:
                self.add_set((*path, key), children, inner)
        return own

    def _label(self, outer: Label | None, key: str, siblings: dict[str, list[Any]]) -> Label | None:
        if key == XML_TEXT:
            return outer
        if key_role(key) == "unit":  # of a measure, not of an address
            return None
        if key == "@type":
            return Label("property_type", 2)
        if outer is None and key in ("value", "amount"):
            has_currency = any("currency" in name.lower() for name in siblings)
            return Label("price", GUESS) if has_currency else None
        label = field_of_child(outer, key[:100], self.country)
        is_under_price = outer and outer.field in PRICES  # where "net" and "gross" are no areas
        return outer if is_under_price and label and label.field == "area" else label

    def _leaf_columns(self, key: str, values: list[Any], label: Label | None) -> Iterator[Column]:
        """What the values under one key are, with paths that start at them."""
        if label and label.field in ("coordinates", "neighborhood") and _is_point(values[0]):
            is_latitude_first = key.lower().startswith(("lat", "position"))  # else as in GeoJSON
            yield Column((0 if is_latitude_first else 1,), "latitude", 2, len(values))
            yield Column((1 if is_latitude_first else 0,), "longitude", 2, len(values))
            return
        items = [item for item in items_in(values) if _is_one_value(item, label)]
        if not items:
            return
        if self.price and (unit := self._example_unit(items)) is not None:
            yield Column((), "price", -1, len(values), unit)
        if label is None and (caveat := meanings.caveat(" ".join(words_of(key)), self.country)):
            if any(map(is_set, items)):  # a flag such as `isAuction`
                yield Column((), "caveat", 0, len(values), caveat)
            return
        # Under a key such as `maxPrice` or `imageUrl`, a text is no fact however it is worded.
        is_technical = says(key[:100], "not_value") and not says(key[:100], "naming")
        if label or len(items) > len(values) or not is_technical:
            is_any_id = key.lower() == "id"  # "listingId" is the home's, but "id" may be anyone's
            for column in self._judged(items, label, len(values)):
                yield replace(column, penalty=column.penalty + 0.1 * is_any_id)

    def _example_unit(self, items: list[Any]) -> str | None:
        numbers = {text_of(item).partition(".")[0] for item in items}
        units = {f"{self.price:.0f}": "", f"{self.price:.0f}00": "cents"}
        return next((unit for digits, unit in units.items() if digits in numbers), None)

    def _judged(self, items: list[Any], label: Label | None, holders: int) -> Iterator[Column]:
        """The column under its label if a sample bears that out, or else by its own wording."""
        field = label.field if label else ""
        is_list = len(items) > holders  # such as ["3 beds", "85 m²"]
        if field in FIGURE_FIELDS and field not in COUNTS:
            items = [item for item in items if item not in (0, "0")]  # feeds write 0 for "unknown"
        sample = items[:_LIST_SAMPLE] if is_list else items[:: 1 + len(items) // _SAMPLE]
        texts = [text for item in sample for text in texts_of_value(field, item) if text]
        if field in PLACES and texts and COORDINATE_PAIR.fullmatch(texts[0]):
            field = "coordinates"
        if field == "url" and not column_fits("url", texts, None, strict=True):
            field = "slug"
        if field == "neighborhood" and label and label.penalty > 1:  # "location"
            field, label = "address", label._replace(penalty=label.penalty + 1)
        fitting = [text for text in texts if value_in(field, text, self.country)]
        if label and fitting and field in _KEPT_FIELDS:
            penalty = label.penalty + self._penalty_of_values(field, fitting)
            unit = with_unit("", label).strip() if field in FIGURE_FIELDS else ""
            count = 1 if is_list else max(1, len(items) * len(fitting) // len(texts))
            yield Column((), field, penalty, count, unit)
        elif label is None or field in FIGURE_FIELDS:
            yield from self._unnamed(texts, len(items))

    def _penalty_of_values(self, field: str, texts: list[str]) -> float:
        if field == "description":
            return 3 if max(map(len, texts)) < 2 * FEW_WORDS else 0
        if field == "area":
            areas = [value_of("area", text, self.country) or 0 for text in texts]
            is_constant = len(areas) > 2 and len(set(areas)) == 1  # such as a district's code
            if is_constant or 0 < median(areas) < _SMALLEST_AREA:
                return GUESS
        # Its currency or unit makes a figure worth more than the same number bare.
        return -0.5 if field in FIGURE_FIELDS and not is_bare(texts[0]) else 0

    def _unnamed(self, texts: list[str], count: int) -> Iterator[Column]:
        """For `2.300 €`, `3 beds` or `52.4041,13.0712` under a key that says nothing."""
        fields: Counter[str] = Counter()
        for text in texts:
            is_token = _TOKEN.fullmatch(text)
            if len(text) > FEW_WORDS or is_token or not any(map(str.isdecimal, text)):
                continue
            if COORDINATE_PAIR.fullmatch(text) and len(text) > len("52.404,13.0712"):
                yield Column((), "coordinates", GUESS - 1, count)
                return
            if not is_bare(text) and (run := read_figures(text, self.country)).is_terse:
                fields.update({figure.field or "" for figure in run.figures})
        for field in sorted(fields.keys() & FIGURE_FIELDS):
            yield Column((), field, _UNNAMED, count * fields[field] // len(texts), "stated")

    def _labelled_values(self, objects: list[JsonObject]) -> list[Column] | None:
        """The columns of a list such as `[{label: "Area", value: 85}]`. None for other objects."""
        if not objects or not all(map(self._is_labelled_value, objects[:_SAMPLE])):
            return None
        by_name = defaultdict(list)
        for one in objects:
            for key, name in one.items():
                if key_role(key) == "naming" and isinstance(name, str) and key.isidentifier():
                    by_name[key, name].append(one)
        columns = []
        for (key, name), items in list(by_name.items())[:_MOST_LABELS]:
            label = field_of_name(name, self.country)
            if label and label.field not in IDENTITY:
                columns += _below((key, name), list(self._judged(items, label, len(items))), 0)
        return columns or None

    def _is_labelled_value(self, node: JsonObject) -> bool:
        roles = {key: key_role(key) for key in node} if len(node) <= _MOST_KEYS_IN_A_VALUE else {}
        if not {"naming", "value"} <= set(roles.values()):
            return False
        # A whole reply or a home may have such keys too, but it also has a price or nested data.
        for key in (key for key, role in roles.items() if role is None):
            label = field_of_child(None, key, self.country)
            children = objects_in([node[key]])
            is_nested = len(children) > 1 or any(objects_in([*one.values()]) for one in children)
            if is_nested or (label and label.field in PRICES):
                return False
        return True


def _values_by_key(objects: list[JsonObject]) -> dict[str, list[Any]]:
    by_key = defaultdict(list)
    for one in objects:
        for key, value in one.items():
            if isinstance(value, dict | list):
                if value and (varying := _VARYING_KEY.fullmatch(key[:200])):
                    key = f"{varying[1] or ''}*"
                if value:
                    by_key[key].append(value)
            elif value is not None and value != "":
                by_key[key].append(value)
    return by_key


def _is_similar(path: Path) -> bool:
    return any(isinstance(step, str) and says(step[:100], "similar_part") for step in path)


def _is_point(value: Any) -> bool:
    return isinstance(value, list) and [type(item) for item in value] == [float, float]


def _is_one_value(item: Any, label: Label | None) -> bool:
    """Whether it is a plain value, or an object that is read as one: `{value: 85, unit: "m2"}`."""
    if not isinstance(item, dict):
        return True
    if label is None or len(item) > _MOST_KEYS_IN_A_VALUE:
        return False
    if label.field in ("deal", "property_type"):
        return all(key_role(key) != "naming" for key in item)
    roles = set(map(key_role, item))
    has_unit = "unit" in roles and label.field in ("area", "lot_area")
    return has_unit or (label.field in FIGURE_FIELDS and "bound" in roles and "value" not in roles)


def _are_several(columns: list[Column], parents: int) -> bool:
    """Whether each parent holds many things, rather than parts of one: a House and its Offer."""
    telling = [one for one in columns if one.field in (*PRICES, "area", "latitude", "coordinates")]
    is_identified = not IDENTITY.isdisjoint(_fields(columns))
    most = max((one.count for one in telling if is_identified or one.penalty < _UNNAMED), default=0)
    return most > parents and _describes_things(columns)


def _columns_for_parent(columns: list[Column], label: Label | None) -> list[Column]:
    """`offers.url` and `title.rendered` are the home's, but not `category.id` or `city.url`."""
    fields = _fields(columns)
    if label:
        identifies_parent = label.field in IDENTITY or label.field in PRICES
    else:
        identifies_parent = len(fields & SUBSTANCE) > 1 or not fields.isdisjoint((*SIZES, *PRICES))
    if identifies_parent:
        return columns
    kept = [column for column in columns if column.field not in IDENTITY]
    # A plain "title" or "listingId" is the home's wherever it stands.
    kept += [c for c in columns if c.field == "title" and c.penalty < 1]
    return kept + [replace(c, penalty=GUESS) for c in columns if c.field == "id" and c.penalty == 0]


def _below(step: Any, columns: Any, penalty: float) -> list[Column]:
    return [
        Column((step, *one.path), one.field, one.penalty + penalty, one.count, one.unit)
        for one in columns
    ]


def _best_columns(columns: list[Column]) -> list[Column]:
    by_field = defaultdict(list)
    for column in sorted(columns, key=lambda column: column.penalty):
        by_field[column.field].append(column)
    return [column for own in by_field.values() for column in own[:_COLUMNS_PER_FIELD]]
