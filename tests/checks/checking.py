"""Runs the pipeline up to `remove_outliers` on tables that a test makes."""

from types import SimpleNamespace

from stages.commands.cli import main
from tests.support import artifact, write_config


def checked(folder, tables, settings=None, source=None, clean=None, **sections):
    """`tables` maps each source's name to its homes. `source` has the first one's settings."""
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    sources = [{"file": name} for name in tables]
    sources[0] |= source or {}
    config = write_config(
        folder,
        sources=sources,
        stages=["scrape", {"clean": clean or {}}, {"remove_outliers": settings or {}}],
        **{"market": {"area_unit": "m2"}} | sections,
    )
    assert main(["run", str(config)]) == 0
    homes = artifact(folder, "remove_outliers/listings.parquet").set_index("id")
    checks = artifact(folder, "remove_outliers/sources.json")
    return SimpleNamespace(homes=homes, suspect=homes["suspect"].dropna(), config=config, **checks)
