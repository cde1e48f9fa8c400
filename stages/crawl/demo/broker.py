"""Answers requests for the demo's address as a broker's web server would."""

import csv
import io
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from jinja2 import Template
from requests import PreparedRequest, Response
from requests.adapters import BaseAdapter

HERE = Path(__file__).parent
PER_PAGE = 48


class DemoBroker(BaseAdapter):
    def send(self, request: PreparedRequest, *_: Any, **__: Any) -> Response:
        html = _page(str(request.url))
        response = Response()
        response.status_code = 200 if html else 404
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        response.raw = io.BytesIO(html.encode())
        return response

    def close(self) -> None:
        """There is no connection to close."""


def _page(url: str) -> str:
    parts = urlsplit(url)
    number = parse_qs(parts.query).get("page", ["1"])[0]
    if parts.path != "/homes" or not number.isdecimal():
        return ""
    homes, template = _site()
    end = int(number) * PER_PAGE
    shown = homes[end - PER_PAGE : end]
    return template.render(homes=shown, page=int(number), total=len(homes), more=end < len(homes))


@cache
def _site() -> tuple[list[dict[str, str]], Template]:
    with (HERE / "ames.csv").open(encoding="utf-8", newline="") as file:
        homes = list(csv.DictReader(file))
    return homes, Template((HERE / "results.html").read_text(encoding="utf-8"), autoescape=True)
