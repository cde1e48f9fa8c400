"""Fills the templates. Every page is one file, with its styles and scripts inside it."""

import base64
import gzip
import json
import re
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from stages import __version__
from stages.render.formats import Formats
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import DEMO_ORIGIN

HERE = Path(__file__).parent
WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)
MODULE_IMPORT = re.compile(r'"fairask/([\w-]+\.js)";$', re.MULTILINE)
GZIP_LEVEL = 3  # higher levels take much longer and save little


def web_link(url: object) -> str | None:
    """An address that is safe to link to, and that a browser can reach."""
    if isinstance(url, str) and WEB_ADDRESS.fullmatch(url) and not url.startswith(DEMO_ORIGIN):
        return url
    return None


def render(template: str, market: MarketProfile, **context: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["web_link"] = web_link
    environment.globals.update(asset=_asset, script=_script, plotly=_plotly, version=__version__)
    return environment.get_template(template).render(market=market, f=Formats(market), **context)


def compressed(content: bytes) -> str:
    """Gzip in base64. No text inside it can end the element that holds it."""
    return base64.b64encode(gzip.compress(content, GZIP_LEVEL, mtime=0)).decode()


def _asset(name: str) -> Markup:
    return Markup((HERE / "assets" / name).read_text(encoding="utf-8"))


def _script(entry: str) -> Markup:
    """Run a JavaScript module. An import map holds it and all that it imports, as data URLs."""
    imports = {}
    pending = [entry]
    while pending:
        name = pending.pop()
        if f"fairask/{name}" not in imports:
            source = f"{_asset(name)}//# sourceURL={name}"  # the name that a debugger shows
            encoded = base64.b64encode(source.encode()).decode()
            imports[f"fairask/{name}"] = f"data:text/javascript;base64,{encoded}"
            pending += MODULE_IMPORT.findall(source)
    return Markup(
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>\n'
        f'<script type="module">import "fairask/{entry}";</script>'
    )


def _plotly() -> Markup:
    """The script that the plotly package ships, without the cost of importing the package."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    script = Path(spec.origin).parent / "package_data" / "plotly.min.js"
    return Markup(script.read_text(encoding="utf-8"))
