"""Real pages, judged by the shared scorers. The floors may only rise, and the list only shrink."""

import json
import re
import sys
import zlib
from functools import cache

import pytest

from stages.commands.extract import typed_rows
from stages.extract.reader import PageReader
from stages.parse.countries import convert_area
from tests.extract.sites import parsed
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
FIRST_PAGES = sorted(path.parent for path in SHARED.glob("pages/*/expected.json"))
ALL_PAGES = sorted(path.parent for path in SHARED.glob("*pages/*/expected.json"))
FLOORS = {
    "recall": 0.995, "precision": 0.995, "url": 0.99, "next_page": 1, "currency": 1, "rooms": 0.99,
    "bedrooms": 0.99, "bathrooms": 0.99, "latitude": 0.94, "field_precision": 0.995,
}  # fmt: skip
# Pages that are not read wholly right, and why. One example must mend each.
KNOWN_FAILURES = {
    "de-wggesucht-results": "five results stand under a heading that announces suggestions",
    "nl-pararius-results": "the labels take the low end of a range of prices",
    "pa-spotonerealty-results": "a building's page, whose data describes one of its units",
    "ph-metrobank-results": "two areas in one text, '69 / 62 sqm (FA/LA)'",
}
MOST_FALSE_ALARMS = 0.1  # of the pages that are read right


@pytest.fixture(scope="module")
def scorers():
    sys.path.insert(0, str(SHARED / "tools"))
    import score_pages
    import score_trust

    sys.path.pop(0)
    return score_pages, score_trust


def labels(case):
    return json.loads((case / "expected.json").read_bytes())


@cache
def read(case, disguise=str, examples=()):
    """The reader, its page, and the typed rows."""
    expected, body = labels(case), next(case.glob("page.*")).read_text(encoding="utf-8")
    reader = PageReader(expected["country"], examples=dict(examples))
    page = reader.read(disguise(body), expected["url"])
    rows, unit = typed_rows(page.listings, expected["country"])
    factor = convert_area(1, unit or "m2", "m2")
    return reader, page, [row | {"area_m2": row["area"] and row["area"] * factor} for row in rows]


def faults(case, score_trust, examples=()):
    rows = read(case, str, examples)[2]
    return score_trust.faults([row for row in rows if row["price"] is not None], labels(case))


@pytest.mark.parametrize("case", ALL_PAGES, ids=lambda case: case.name)
def test_a_page_is_read_right_or_is_a_known_failure_that_an_example_mends(case, scorers):
    missing, wrong = faults(case, scorers[1])
    assert bool(missing or wrong) == (case.name in KNOWN_FAILURES)
    if missing or wrong:
        homes = missing or [one for one in labels(case)["listings"] if one["price"]]
        options = scorers[1].example(homes[len(homes) // 2])
        examples = tuple(tuple(option.split("=")) for option in options[1::2])
        assert faults(case, scorers[1], examples) == ([], 0)


def test_few_right_pages_are_doubted():
    right = [case for case in ALL_PAGES if case.name not in KNOWN_FAILURES]
    doubted = [case.name for case in right if read(case, str, ())[1].doubts]
    assert len(doubted) <= MOST_FALSE_ALARMS * len(right), doubted


def scores(monkeypatch, score_pages, disguise):
    def extract(path, expected):
        _, page, rows = read(path.parent, disguise, ())
        assert page.kind == expected["kind"], path
        return {"listings": rows, "next_page": page.next_page}

    monkeypatch.setattr(score_pages, "extract", extract)
    return score_pages.score(FIRST_PAGES)


def test_scores_of_every_field(monkeypatch, scorers):
    found = scores(monkeypatch, scorers[0], str)
    assert {name: found[name] for name, floor in FLOORS.items() if found[name] < floor} == {}


def test_scrambled_classes_and_extra_wrappers_change_little(monkeypatch, scorers):
    def scramble(names):
        return " ".join(f"c{zlib.crc32(name.encode())}" for name in names.split())

    def disguise(html):
        html = re.sub(r'(?<=\sclass=")[^"]*', lambda match: scramble(match[0]), html)
        html = re.sub(r"</(h[23]|ul|article)>", r"</\1></div>", html)
        return re.sub(r"<(h[23]|ul|article)(?=[\s>])", r"<div><\1", html)

    found = scores(monkeypatch, scorers[0], disguise)
    assert min(found["recall"], found["precision"], found["url"], found["field_precision"]) >= 0.98


@pytest.mark.parametrize(
    "case", [case for case in FIRST_PAGES if "detail" in case.name], ids=lambda case: case.name
)
def test_a_homes_own_page_is_understood_without_its_scripts(case):
    expected, html = labels(case), (case / "page.html").read_text(encoding="utf-8")
    body = re.sub(r"(?s)<script\b.*?</script>", "", html)
    page = PageReader(expected["country"]).read(body, expected["url"])
    assert page.kind == "detail"
    label = expected["listings"][0]["price"]
    accepted = label if isinstance(label, list) else [label]
    assert parsed(page.listings[0], expected["country"])["price"] in accepted


@pytest.mark.parametrize(
    "case", [case for case in ALL_PAGES if "results" in case.name], ids=lambda case: case.name
)
def test_a_page_reads_the_same_once_its_template_is_learned(case):
    reader, first, _ = read(case, str, ())
    assert reader.read(next(case.glob("page.*")).read_bytes(), labels(case)["url"]) == first


@pytest.mark.parametrize(
    "case", [case for case in ALL_PAGES if "-p2-" in case.name], ids=lambda case: case.name
)
def test_the_first_pages_template_reads_the_second_as_a_fresh_look_does(case):
    reader = read(case.with_name(case.name.replace("-p2", "")), str, ())[0]
    page = reader.read((case / "page.html").read_bytes(), labels(case)["url"])
    by_template, afresh = (
        [(one.get("url"), one.get("price"), one.get("area")) for one in found.listings]
        for found in (page, read(case, str, ())[1])
    )
    assert by_template == afresh
