"""scrape/health.json: how the reads of each source with a history have gone."""

from msgspec import Struct


class SourceHealth(Struct, frozen=True):
    last_good: str | None = None  # the day of its last good read, or of its newest export
    age_days: int | None = None  # since that day
    failure: str | None = None  # why it is stale
    warnings: list[str] = []


class Health(Struct, frozen=True):
    """Days and not times, so that a second run on one day does not rewrite the report."""

    checked_on: str | None = None  # today; None if no source keeps a history
    sources: dict[str, SourceHealth] = {}
