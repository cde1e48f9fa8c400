"""Records as raw listings, gathered by the place in the data that they come from."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from stages.extract.claims import Claims, claim, settle
from stages.extract.data.embedded import data_in, scripts_in
from stages.extract.data.records import Group, groups_in, is_home
from stages.extract.links import Site
from stages.extract.names import SIZES
from stages.extract.page import Find
from stages.extract.texts import read_text
from stages.extract.values import UNNAMED
from stages.extract.words import says
from stages.parse.meanings import type_in_title
from stages.spec.errors import SourceError

_SHARED_SCRIPT = 100_000  # characters; smaller scripts are often the same on every page


@dataclass(eq=False)
class Batch:
    finds: list[Find]
    is_aside: bool  # similar homes
    is_side: bool  # pins on a map, or featured homes
    homes: int = 0  # the other finds are parts of homes, or something else

    @property
    def is_of_homes(self) -> bool:
        return not self.is_aside and 2 * self.homes >= len(self.finds)

    @property
    def richness(self) -> int:
        return sum(len(find.values) for find in self.finds if "price" in find.values)


def batches_of(groups: Iterable[tuple[str, Group]], site: Site, country: str | None) -> list[Batch]:
    """`groups` come with the name of their origin."""
    batches: dict[tuple[str, tuple[str, ...]], Batch] = {}
    for origin, group in groups:
        is_side = says(" ".join(group.path[-3:])[:200], "side_part")
        batch = batches.setdefault((origin, group.path), Batch([], group.is_aside, is_side))
        for claims in group.records:
            _add_sizes_in_title(claims, country)
            values = settle(claims, country)
            if link := site.page_link(values.pop("url", "")):
                values["url"] = link
            batch.finds.append(Find(values, origin, slug=claims.get("slug", (0, ""))[1]))
            batch.homes += is_home(claims) or bool(
                "price" in values and type_in_title(values.get("title", ""), country)
            )
    return list(batches.values())


def _add_sizes_in_title(claims: Claims, country: str | None) -> None:
    if "title" in claims and "price" in claims and SIZES.isdisjoint(claims):
        title = claims["title"][1]
        for figure in read_text(title, country).figures:
            if figure.field and figure.field in SIZES:
                claim(claims, figure.field, UNNAMED, title[figure.start : figure.end])


def batches_in_page(
    tree: LexborHTMLParser, text: str, site: Site, country: str | None
) -> list[Batch]:
    groups = []
    for origin, source in scripts_in(tree, text):
        search = _groups_in_script if len(source) > _SHARED_SCRIPT else _remembered
        groups += [(origin, group) for group in search(origin, source, country)]
    return batches_of(groups, site, country)


def _groups_in_script(origin: str, source: str, country: str | None) -> list[Group]:
    groups = []
    for data in data_in(origin, source):
        with suppress(SourceError):  # one script nested too deeply does not spoil the page
            groups += groups_in(data, country)
    return groups


_remembered = lru_cache(maxsize=256)(_groups_in_script)
