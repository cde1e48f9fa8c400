"""The declaration of `report`."""

from stages.spec.stage import Stage

REPORT = Stage(
    name="report",
    function="stages.report:report",
    inputs={
        "listings": "remove_outliers/listings.parquet",
        "estimates": "unscale/estimates.parquet",
        "model": "unscale/model.json",
        "cost_history": "train/cost_history.csv",
        "market": "clean/market.json",
        "rejected": "clean/rejected.csv",
        "sources": "scrape/sources.json",
        "events": "scrape/events.parquet",
        "seen": "scrape/seen.parquet",
        "health": "scrape/health.json",
    },
    outputs=("valuations.csv", "report.html", "metrics.json", "changes.csv", "news.json"),
)
