"""The former name of templating.py, until its last importers have switched."""

from stages.render.templating import render, web_link

__all__ = ["render", "web_link"]
