"""A printable page about one home, for a client."""

from typing import Any

from stages.render.pages import render, web_link
from stages.spec.market_profile import MarketProfile


def home_page(valuation: dict[str, Any], market: MarketProfile) -> str:
    comparables = [one | {"url": web_link(one["url"])} for one in valuation["comparables"]]
    home = valuation["home"] | {"url": web_link(valuation["home"].get("url"))}
    return render(
        "home.html", market, valuation=valuation | {"comparables": comparables, "home": home}
    )
