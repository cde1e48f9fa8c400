"""Homes that a page both shows and holds as data reveal what the data's keys really mean: that
its "rooms" are bedrooms, its prices cents, its floors codes, its bare areas square metres."""

from collections.abc import Callable

from stages.extract.claims import is_bare
from stages.extract.data.matching import Pair
from stages.extract.page import Find
from stages.parse.cells import read_cell

_SAMPLE = 12


def calibrate(pairs: list[Pair], records: list[Find], country: str | None) -> None:
    """Mend all the records by the `pairs` of a card and its record."""
    sample = pairs[:_SAMPLE]

    def agrees(held: str, shown: str, factor: float = 1) -> bool | None:
        """None if too few pairs have both."""
        both = [
            (record.number(held, country), card.number(shown, country)) for card, record in sample
        ]
        verdicts = [
            abs(a - b * factor) <= 0.02 * a for a, b in both if a is not None and b is not None
        ]
        return (
            2 * sum(verdicts) > len(verdicts) if 2 * len(verdicts) >= max(1, len(sample)) else None
        )

    if agrees("rooms", "rooms") is None and agrees("rooms", "bedrooms"):
        _rewrite(records, "rooms", "bedrooms")
    if agrees("price", "price", 100):
        _rewrite(records, "price", "price", lambda text: f"{text}e-2" if text.isdecimal() else text)
    for name in ("rooms", "bedrooms", "parking", "floor"):
        if agrees(name, name) is False:
            _rewrite(records, name, None)
    shown = next((card.values["area"] for card, _ in sample if "area" in card.values), "")
    area = read_cell("area", shown, country).quantity
    if area and area.unit and agrees("area", "area"):
        _rewrite(
            records, "area", "area", lambda text: f"{text} {area.unit}" if is_bare(text) else text
        )


def _rewrite(
    records: list[Find], name: str, to: str | None, change: Callable[[str], str] = str
) -> None:
    for record in records:
        if (text := record.values.pop(name, None)) and to:
            record.values.setdefault(to, change(text))
