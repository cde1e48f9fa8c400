"""Runs `scrape` and `clean` on files or a feed that a test writes."""

from types import SimpleNamespace

import msgspec
import pandas as pd

from stages.commands.cli import main
from stages.spec.market_profile import MarketProfile
from tests.support import artifact, write_config


def cleaned(folder, files, source=None, clean=None, **market):
    """`files` is one CSV's text, or a dict of file names and their text or bytes."""
    files = {"homes.csv": files} if isinstance(files, str) else files
    for name, content in files.items():
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return _run(folder, [{"file": name, **(source or {})} for name in files], clean, market)


def cleaned_site(folder, broker, reply, **market):
    broker.routes["/feed"] = reply
    return _run(folder, [{"url": f"{broker.origin}/feed", "delay": 0}], None, market)


def _run(folder, sources, clean, market):
    stages = ["scrape", {"clean": clean or {}}]
    config = write_config(folder, market=market, sources=sources, stages=stages)
    assert main(["run", str(config)]) == 0
    result = SimpleNamespace(
        raw=artifact(folder, "scrape/listings.parquet"),
        homes=artifact(folder, "clean/listings.parquet"),
        rejected=artifact(folder, "clean/rejected.csv"),
        blanked=artifact(folder, "clean/blanked.csv"),
        market=msgspec.convert(artifact(folder, "clean/market.json"), MarketProfile),
    )
    assert origins(result.raw) == sorted(origins(result.homes) + origins(result.rejected))
    return result


def origins(table):
    return sorted(zip(table["source"], table["source_row"], strict=True))


def values(column):
    return [None if pd.isna(value) else value for value in column]


def reasons(result):
    return dict(zip(result.rejected["source_row"], result.rejected["reason"], strict=True))
