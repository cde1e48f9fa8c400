"""Fills the templates. Every page is one file that needs no network."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stages import __version__
from stages.render.formats import Formats
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import DEMO_ORIGIN

HERE = Path(__file__).parent
WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)


def web_link(url: object) -> str | None:
    """An address that is safe to link to, and that a browser can reach."""
    if isinstance(url, str) and WEB_ADDRESS.fullmatch(url) and not url.startswith(DEMO_ORIGIN):
        return url
    return None


def render(template: str, market: MarketProfile, **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["web_link"] = web_link
    environment.globals |= {"asset": _asset, "plotly": _plotly, "version": __version__}
    return environment.get_template(template).render(market=market, f=Formats(market), **context)


def _asset(name: str) -> Markup:
    return Markup((HERE / "assets" / name).read_text(encoding="utf-8"))


def _plotly() -> Markup:
    """The script that the plotly package ships, without the cost of importing the package."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    script = Path(spec.origin).parent / "package_data" / "plotly.min.js"
    return Markup(script.read_text(encoding="utf-8"))
