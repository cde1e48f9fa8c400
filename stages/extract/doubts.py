"""Checks of a reading against evidence. Each failed check is a sentence with its remedy."""

import shlex
from collections.abc import Sequence

from stages.extract.page import Listing, value_of

# Cards round their figures, so a small difference from the listing's own page is no misreading.
_ROUNDING = 0.05
# One listing may have changed between the two requests, but hardly two.
_FEWEST_CONFLICTS = 2


def compare_with_own_pages(
    pairs: Sequence[tuple[Listing, Listing]], url: str, country: str | None
) -> list[str]:
    """Doubts from pairs of a card and what the listing's own page says."""
    doubts = []
    for field in ("price", "area"):
        compared, conflicts = 0, []
        for card, own_page in pairs:
            on_card = value_of(field, card.get(field), country)
            on_page = value_of(field, own_page.get(field), country)
            if on_card and on_page:
                compared += 1
                if abs(on_card - on_page) > _ROUNDING * on_page:
                    conflicts.append((card[field], own_page[field]))
        if len(conflicts) >= max(_FEWEST_CONFLICTS, compared / 2):
            card_text, page_text = conflicts[0]
            problem = (
                f"For {len(conflicts)} of {compared} listings, the {field} in the results differs "
                f"from the one on the listing's own page, as in '{card_text}' and '{page_text}'."
            )
            doubts.append(with_remedy(problem, url))
    return doubts


def with_remedy(problem: str, url: str) -> str:
    page = shlex.quote(url) if url else "PAGE"
    command = f"fairask extract {page} --example price=PRICE --example area=AREA"
    return f"{problem} To mend it, give one home's true figures: {command}"
