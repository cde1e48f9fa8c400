"""Every stage and command on a made-up country of growing size. --full goes on to a million."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import show, time_python
from stages.runner.manifest import read_manifest
from stages.spec.builtin import BUILT_IN
from tests.broker import Broker
from tests.support import write_config

WORDS = "hell ruhig saniert Balkon Garten Altbau Neubau Aufzug Kamin Seeblick renovierungsbedürftig"


def write_country(folder: str, listed: int) -> None:
    """all.csv has the listings, and some.csv a thousand other homes to value."""
    rows = listed + 1000
    chance = np.random.default_rng(rows)
    towns = max(2, rows // 4000)
    town, quarter = chance.integers(towns, size=rows), chance.integers(12, size=rows)
    centres = chance.uniform([48, 7], [54, 14], (towns, 1, 2)) + chance.normal(
        0, 0.03, (towns, 12, 2)
    )
    place = centres[town, quarter] + chance.normal(0, 0.006, (rows, 2))
    level = chance.normal(8.2, 0.3, (towns, 1)) + chance.normal(0, 0.15, (towns, 12))
    area, built = chance.lognormal(4.4, 0.4, rows).round(1), chance.integers(1900, 2026, size=rows)
    word, day = chance.integers(11, size=rows), chance.integers(700, size=rows)
    effects = level[town, quarter] + (built - 1960) / 500 - word / 100 + day / 7000
    price = (area**0.95 * np.exp(effects + chance.normal(0, 0.1, rows))).round(-3)
    ids = pd.Series(np.arange(rows)).astype("str")
    table = {
        "Objektnummer": ids,
        "Link": "https://broker.example/expose/" + ids,
        "Titel": "Wohnung, " + pd.Series(np.array(WORDS.split())[word]),
        "Kaufpreis": [f"{amount:,.0f} €".replace(",", ".") for amount in price],
        "Wohnfläche": [f"{size} m²".replace(".", ",") for size in area],
        "Zimmer": np.maximum(1, (area / 28 + chance.normal(0, 0.5, rows)).round()).astype(int),
        "Baujahr": pd.Series(built, dtype="Int64").mask(chance.random(rows) < 0.2),
        "Stadt": "Stadt " + pd.Series(town).astype("str"),
        "Stadtteil": "Viertel " + pd.Series(town * 12 + quarter).astype("str"),
        "Breitengrad": place[:, 0].round(5),
        "Längengrad": place[:, 1].round(5),
        "Datum": np.datetime64("2025-01-01") + day,
    }
    homes = pd.DataFrame(table)
    homes[:listed].to_csv(Path(folder, "all.csv"), sep=";", index=False)
    homes[listed:].to_csv(Path(folder, "some.csv"), sep=";", index=False)


def main() -> None:
    for rows in (1500, 15_000, 150_000, *([1_000_000] if "--full" in sys.argv else [])):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # In a process of its own, or its memory would count toward each child's peak.
            script = f"import benchmarks.scale as s; s.write_country({scratch!r}, {rows})"
            subprocess.run([sys.executable, "-c", script], check=True)
            for model in ("linear", "auto"):
                config = _run(folder, rows, model)
            _commands(folder, config)


def _run(folder: Path, rows: int, model: str) -> Path:
    stages = [{name: {"model": model} if name == "train" else {}} for name in BUILT_IN]
    sections = {"market": {"country": "DE"}, "sources": [{"file": "all.csv"}], "stages": stages}
    config = write_config(folder, f"{model}.yaml", **sections)
    cost = time_python("-m", "stages.run", config)
    artifacts = folder / f"artifacts-{model}"
    report_mb = (artifacts / "report/report.html").stat().st_size / 1e6
    result = f"{cost.wall:.1f} s, {cost.peak_gb:.2f} GB; report {report_mb:.1f} MB"
    show(f"{rows:,} listings from CSV to report, model: {model}", result)
    records = read_manifest(artifacts).stages
    print("   ", ", ".join(f"{name} {record.seconds:.1f}" for name, record in records.items()))
    return config


def _commands(folder: Path, config: Path) -> None:
    (folder / "page.html").write_text(Broker("").stock(10).page(1), encoding="utf-8")
    commands = {
        "run": ["run", config],
        "predict": ["predict", config, "area=80", "rooms=3", "neighborhood=Viertel 5"],
        "predict 1,000": ["predict", config, "--input", "some.csv", "--output", "values.csv"],
        "inspect": ["inspect", config],
        "inspect --listing": ["inspect", config, "--listing", "77"],
        "init": ["init", "all.csv"],
        "extract": ["extract", "page.html"],
        "cron": ["cron", config],
    }
    times = {
        name: time_python("-m", "stages", *args, cwd=folder) for name, args in commands.items()
    }
    print("   ", ", ".join(f"{name} {cost.wall:.2f}" for name, cost in times.items()), flush=True)


if __name__ == "__main__":
    main()
