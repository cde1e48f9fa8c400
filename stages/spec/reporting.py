"""The declaration of `report`."""

from stages.spec.stage import Stage

REPORT = Stage(
    name="report",
    function="stages.report:report",
    inputs={
        "listings": "remove_outliers/listings.parquet",
        "estimates": "unscale/estimates.parquet",
        "model": "unscale/model.json",
        "market": "clean/market.json",
        "cost_history": "train/cost_history.csv",
        "rejected": "clean/rejected.csv",
        "sources": "scrape/sources.json",
        "health": "scrape/health.json",
        "events": "scrape/events.parquet",
    },
    outputs=("valuations.csv", "report.html", "metrics.json", "changes.csv", "news.json"),
)
