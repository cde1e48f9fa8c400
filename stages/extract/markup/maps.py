"""Coordinates from a page's head, or from the one place that its maps point at."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_LATITUDE, _LONGITUDE = r"(-?\d\d?\.\d{3,})", r"(-?\d{1,3}\.\d{3,})"
_IN_LINK = re.compile(rf"(?:[@=|]|%7C){_LATITUDE}(?:,|%2C)(?:\+|%20)?{_LONGITUDE}")
_IN_EMBED = re.compile(rf"!2d{_LONGITUDE}!3d{_LATITUDE}")
_IN_SCRIPT = re.compile(rf"(?:LatLng|setView|[Mm]arker)\([\s\[]*+{_LATITUDE}\s*,\s*{_LONGITUDE}")
_IS = r"""\w{0,6}["']?\s{0,3}[:=]\s{0,3}["']?"""
_NAMED = re.compile(rf"lat{_IS}{_LATITUDE}\D{{1,40}}?(?:lng|lon){_IS}{_LONGITUDE}")
_MAPS = "iframe[src*=map], iframe[data-src*=map], a[href*=map], img[src*=map], [style*=staticmap]"
_SHORT_SCRIPT = 5000  # characters; one that only sets up a map


def points_in(links: str) -> set[tuple[str, str]]:
    """The latitudes and longitudes that links to a map show."""
    embedded = (point[::-1] for point in _IN_EMBED.findall(links))
    return {*_IN_LINK.findall(links), *embedded, *_NAMED.findall(links)}


def point_of(tree: LexborHTMLParser, scripts: list[LexborNode]) -> tuple[str, str] | None:
    metas = [
        tree.css_first(f"meta[property$={name}][content]") for name in ("latitude", "longitude")
    ]
    if metas[0] and metas[1]:
        return metas[0].attrs.sget("content"), metas[1].attrs.sget("content")
    to_the_office = {node.mem_id for node in tree.css("footer a, footer iframe")}
    maps = (node for node in tree.css(_MAPS) if node.mem_id not in to_the_office)
    links = " ".join(value or "" for node in maps for value in node.attributes.values())
    points = points_in(links)
    for script in scripts:
        points.update(_IN_SCRIPT.findall(code := script.text()))
        is_code = "json" not in script.attrs.sget("type")  # data knows whose place each one is
        if is_code and len(code) < _SHORT_SCRIPT and ("Map(" in code or ".map(" in code):
            points.update(_NAMED.findall(code))
    return points.pop() if len(points) == 1 else None
