"""Real pages, judged by the shared scorer. The floors may only rise."""

import json
import re
import zlib

import pytest

from stages.commands.extract import typed_rows
from stages.extract.reader import PageReader
from stages.parse.countries import convert_area
from tests.extract.sites import parsed
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
CASES = sorted(path.parent for path in SHARED.glob("pages/*/expected.json"))
FLOORS = {
    "recall": 0.995, "precision": 0.995, "url": 0.99, "next_page": 1, "currency": 1, "rooms": 0.99,
    "bedrooms": 0.99, "bathrooms": 0.99, "latitude": 0.94, "field_precision": 0.995,
}  # fmt: skip


def scores(monkeypatch, disguise):
    def extract(path, expected):
        country = expected["country"]
        page = PageReader(country).read(disguise(path.read_text(encoding="utf-8")), expected["url"])
        rows, unit = typed_rows(page.listings, country)
        factor = convert_area(1, unit, "m2")
        assert page.kind == expected["kind"], path
        return {
            "listings": [row | {"area_m2": row["area"] and row["area"] * factor} for row in rows],
            "next_page": page.next_page,
        }

    monkeypatch.syspath_prepend(SHARED / "tools")
    import score_pages

    monkeypatch.setattr(score_pages, "extract", extract)
    return score_pages.score(CASES)


def test_scores(monkeypatch):
    found = scores(monkeypatch, str)
    assert {name: found[name] for name, floor in FLOORS.items() if found[name] < floor} == {}


@pytest.mark.parametrize(
    "case", [case for case in CASES if "detail" in case.name], ids=lambda case: case.name
)
def test_a_homes_own_page_is_understood_without_its_scripts(case):
    expected = json.loads((case / "expected.json").read_bytes())
    body = re.sub(
        r"(?s)<script\b.*?</script>", "", (case / "page.html").read_text(encoding="utf-8")
    )
    page = PageReader(expected["country"]).read(body, expected["url"])
    assert page.kind == "detail"
    label = expected["listings"][0]["price"]
    accepted = label if isinstance(label, list) else [label]
    assert parsed(page.listings[0], expected["country"])["price"] in accepted


def test_scrambled_classes_and_extra_wrappers_change_little(monkeypatch):
    def scramble(names):
        return " ".join(f"c{zlib.crc32(name.encode())}" for name in names.split())

    def disguise(html):
        html = re.sub(r'(?<=\sclass=")[^"]*', lambda match: scramble(match[0]), html)
        return re.sub(
            r"<(h[23]|ul|article)(?=[\s>])",
            r"<div><\1",
            re.sub(r"</(h[23]|ul|article)>", r"</\1></div>", html),
        )

    found = scores(monkeypatch, disguise)
    assert min(found["recall"], found["precision"], found["url"], found["field_precision"]) >= 0.98


@pytest.mark.parametrize(
    "case", [case for case in CASES if "results" in case.name], ids=lambda case: case.name
)
def test_a_page_reads_the_same_once_its_layout_is_learned(case):
    expected = json.loads((case / "expected.json").read_bytes())
    reader, body = PageReader(expected["country"]), next(case.glob("page.*")).read_bytes()
    first, _, third = (reader.read(body, expected["url"]) for _ in range(3))
    assert first == third
