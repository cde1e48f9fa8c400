"""Each source's count, fill rates and medians, in which a misread column shows at a glance."""

import pandas as pd

from stages.spec.source_summary import SourceSummary

_FILLED = ["price", "area", "rooms", "bedrooms", "property_type", "neighborhood", "latitude"]


def summarize_sources(listings: pd.DataFrame) -> list[SourceSummary]:
    source = listings["source"].astype("category")  # grouped by three times, so coded once
    filled = listings[_FILLED].notna().groupby(source).mean()
    figures = listings[["price", "area"]].assign(rate=listings["price"] / listings["area"])
    medians = figures.groupby(source).median().round(2)
    medians = medians.astype(object).where(medians.notna(), None)
    counts = listings["suspect"].notna().groupby(source).agg(["size", "sum"])
    return [
        SourceSummary(
            source=name,
            listings=int(counts["size"][name]),
            filled=filled.loc[name].to_dict(),
            median_price=medians["price"][name],
            median_area=medians["area"][name],
            median_price_per_area=medians["rate"][name],
            suspect=int(counts["sum"][name]),
        )
        for name in counts.index
    ]


def describe_source(source: SourceSummary) -> str:
    """One line, such as "a.csv: 80 listings; median price 310,000, ...; has price 100%, ..."."""
    figures = {
        "price": source.median_price,
        "area": source.median_area,
        "price per area": source.median_price_per_area,
    }
    medians = [f"{name} {figure_text(value)}" for name, value in figures.items() if value]
    filled = [f"{name} {percent(share)}" for name, share in source.filled.items() if share]
    return (
        f"{source.source}: {source.listings:,} listings; median {', '.join(medians) or 'unknown'}; "
        f"filled: {', '.join(filled) or 'nothing'}"
    )


def figure_text(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percent(share: float) -> str:
    """A share that is neither none nor all is never rounded to 0% or 100%."""
    if 0 < share < 1:
        share = min(max(share, 0.01), 0.99)
    return f"{share:.0%}"
