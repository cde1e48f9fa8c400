"""Checks sets of listings against the rest: each source, and each unknown property type.

The thresholds were chosen on `benchmarks/planted_errors.py`, whose sound sources include brokers
of only the dearest and only the cheapest homes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.checks.outliers import map_cells
from stages.models.features.table import robust_std, sample
from stages.normalize.listings import unknown_types
from stages.parse.countries import convert_area
from stages.parse.vectorized import map_distinct
from stages.parse.vocabulary import squeeze
from stages.spec.market_profile import MarketProfile

_FEWEST = 5  # priced listings; a smaller source is judged row by row
_SAMPLE = 2000  # listings of a source, which are plenty for a median
_USUAL_AREA_M2 = (15, 400)  # a source's median lies between these
_PLACES = ["district", "cell", "city"]  # homes are compared within the first that they share
_CLOSE_ENOUGH = 1.3  # times the typical price per area; such a source needs no closer look
_LEAST_SPLIT = 6  # times; the two halves of a source that is plainly two lie further apart
_UNLIKE_TYPE, _NO_HOME_TYPE = 1.7, 3  # times off: a type does not rank; nor shapes the fit


class Limits(NamedTuple):
    """How many times off a sound source can be."""

    price: float
    area: float


# The less is known of the homes' places, the more of a difference their places may explain.
_SAME_DISTRICT, _SAME_CITY, _ELSEWHERE = Limits(3, 1.7), Limits(6, 2.5), Limits(30, 5)


class Finding(NamedTuple):
    rows: pd.Index
    reason: str  # shown with each row
    warning: str  # shown once, with the fix
    shapes_fit: bool = False


def check_sets(priced: pd.DataFrame, market: MarketProfile, trust: list[str]) -> list[Finding]:
    """The sets of listings that are unlike the rest. No listing is in two of them."""
    findings = _odd_sources(priced, market, trust)
    for finding in findings:
        priced = priced.drop(finding.rows)
    return [*findings, *_odd_types(priced, market, trust)]


def _odd_sources(priced: pd.DataFrame, market: MarketProfile, trust: list[str]) -> list[Finding]:
    """Find the sources that hold two markets, and then those that are far off the others."""
    findings, parts = [], {}
    for name, homes in _figures(priced).groupby(priced["source"]):
        if name in trust:  # it is neither judged nor a measure for the others
            continue
        if halves := _two_markets(homes, market.deal):
            odd, usual = halves
            if finding := _compare(odd, usual, str(name), market, part_of=len(homes)):
                findings.append(finding)
                homes = usual
        if len(homes) >= _FEWEST:
            parts[str(name)] = homes

    if len(parts) < 2:
        return findings
    # Sources close to the most typical one are sound. The rest follow, the nearest first.
    distances = _distances_from_typical(parts, market).sort_values(kind="stable")
    is_sound = distances <= np.log(_CLOSE_ENOUGH)
    sound = pd.concat(_sampled(parts[name]) for name in distances.index[is_sound])
    for name in distances.index[~is_sound]:
        if finding := _compare(parts[name], sound, name, market):
            findings.append(finding)
        else:
            sound = pd.concat([sound, _sampled(parts[name])])
    return findings


def _odd_types(priced: pd.DataFrame, market: MarketProfile, trust: list[str]) -> Iterator[Finding]:
    """Find the types that no word list has and that are priced unlike the rest, as land is."""
    labels = unknown_types(priced, market.country)
    # The commonest label is that of ordinary homes, whether or not it is known.
    commonest = labels.fillna("").mode()[0]
    labels = labels[~labels.isin([commonest, *trust])].dropna()
    if labels.empty:
        return
    homes = _figures(priced)
    usual = homes.drop(labels.index)
    gaps = _gaps(homes, usual, "rate", _PLACES).fillna(_gaps(homes, usual, "price", _PLACES))
    noise = robust_std(gaps[usual.index].to_numpy())
    for label, own in gaps[labels.index].groupby(labels):
        has_areas = homes["area"][own.index].notna().any()  # or its size may explain its price
        if _is_beyond(own, _UNLIKE_TYPE if has_areas else _NO_HOME_TYPE, noise):
            reason = f"the type '{label}' is unknown, and costs {_times(own)} as much as the rest"
            warning = (
                f"Left out of the ranking ({len(own):,}): {reason}. It may be land, shops or "
                f"parking. Name the types that you want in `clean: {{property_type: [...]}}` or, "
                f"if these are homes, set `remove_outliers: {{trust: ['{label}']}}`."
            )
            yield Finding(own.index, reason, warning, not _is_beyond(own, _NO_HOME_TYPE))


def _figures(priced: pd.DataFrame) -> pd.DataFrame:
    """The logs of the price, the area and their ratio, and the keys that make homes alike."""
    price, area = np.log(priced["price"]), np.log(priced["area"])
    district = priced["neighborhood"].fillna(priced["postal_code"])
    figures = {"price": price, "area": area, "rate": price - area, "cell": map_cells(priced, 0.02)}
    places = {"district": district, "city": priced["city"]}
    places = {name: map_distinct(names, squeeze) for name, names in places.items()}
    counts = {name: priced[name] for name in ("bedrooms", "rooms")}
    return pd.DataFrame(figures | places | counts | {"region": map_cells(priced, 0.5)})


def _sampled(homes: pd.DataFrame) -> pd.DataFrame:
    return homes.iloc[sample(np.arange(len(homes)), _SAMPLE)]


def _two_markets(homes: pd.DataFrame, deal: str | None) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The odd and the usual listings, if their prices per area form two separate clusters."""
    rate = homes["rate"].fillna(homes["price"] - np.nan_to_num(homes["area"].median()))
    # A few wrong prices at either end are left to the check of single rows.
    fewest = max(_FEWEST, len(rate) // 20)
    if len(rate) < 2 * fewest:
        return None
    ordered = np.sort(rate)
    is_cheap = rate < (ordered[fewest - 1] + ordered[-fewest]) / 2
    cheap, dear = rate[is_cheap].to_numpy(), rate[~is_cheap].to_numpy()
    if min(len(cheap), len(dear)) < fewest:
        return None
    distance = np.median(dear) - np.median(cheap)
    if distance < max(np.log(_LEAST_SPLIT), 2.5 * (robust_std(cheap) + robust_std(dear))):
        return None
    # A small minority is the odd part. Otherwise the cheap part is, unless the market is of rents.
    is_lopsided = abs(is_cheap.mean() - 0.5) > 0.25
    cheap_is_odd = is_cheap.mean() < 0.5 if is_lopsided else deal != "rent"
    return homes[is_cheap == cheap_is_odd], homes[is_cheap != cheap_is_odd]


def _distances_from_typical(parts: dict[str, pd.DataFrame], market: MarketProfile) -> pd.Series:
    """How far each source's log price per area is from that of the most typical source."""
    medians = pd.DataFrame({n: homes[["price", "area"]].median() for n, homes in parts.items()}).T
    level = medians["price"] - medians["area"].fillna(medians["area"].median()).fillna(0)
    least = convert_area(_USUAL_AREA_M2[0], "m2", market.area_unit)
    most = convert_area(_USUAL_AREA_M2[1], "m2", market.area_unit or "sqft")
    has_odd_area = (medians["area"] < np.log(least)) | (medians["area"] > np.log(most))
    # Each source votes for its level, a small one with half a vote. Most misreadings make homes
    # look cheap, so a tie goes to the dearer source; but among rents the dearer one holds sales.
    sizes = pd.Series({name: len(homes) for name, homes in parts.items()})
    votes = (sizes >= sizes.max() / 4).map({True: 1, False: 0.5}).mask(has_odd_area, 0.01)
    votes = votes[level.sort_values(ascending=market.deal == "rent").index]
    middle = (votes.cumsum() >= votes.sum() / 2).idxmax()
    return (level - level[middle]).abs()


def _compare(
    homes: pd.DataFrame, sound: pd.DataFrame, source: str, market: MarketProfile, part_of: int = 0
) -> Finding | None:
    """Compare homes with sound ones in the same places, and name the likely cause of a gap.

    `part_of` is the size of their source, if they are only a part of it.
    """
    some = _sampled(homes)
    limits = _limits(some, sound)
    rate = _gaps(some, sound, "rate", _PLACES).dropna()
    area = _gaps(some, sound, "area", ["bedrooms", "rooms"]).dropna()
    if len(rate) < _FEWEST:  # without areas, size may explain a difference too
        rate, limits = _gaps(some, sound, "price", _PLACES), _ELSEWHERE
    # A wrong area moves the price per area about as far the other way. Large homes that are dear,
    # or small ones that are cheap, are just a broker's speciality.
    is_area_wrong = len(area) >= _FEWEST and abs(area.median() + rate.median()) < abs(area.median())
    is_area_wrong = is_area_wrong and all(_is_beyond(gap, limits.area) for gap in (area, rate))
    if is_area_wrong:
        reason = f"have {_times(area)} the area of like homes at {_times(rate)} the price per area"
        cause = "the plot's area, or another unit" if area.median() > 0 else "in another unit"
        cause = f"the area is {cause}"
        fix = "Name the floor area under the source's `columns:` or `selectors:`"
    elif _is_beyond(rate, limits.price):
        reason = f"cost {_times(rate)} as much as like homes"
        cause, fix = _price_cause(float(np.exp(rate.median())), market.deal)
    else:
        return None
    subject = f"{source} is far off the other sources: its listings"
    if part_of:  # a setting of the whole source would spoil its other part
        subject = f"{source} holds two markets: {len(homes):,} of its {part_of:,} listings"
        fix = "Make them a source of their own, or filter them out with the settings of `clean`,"
    warning = (
        f"{subject} {reason}. Probably {cause}. They neither shape the fit nor rank. {fix} or, "
        f"if the figures are right, set `remove_outliers: {{trust: ['{source}']}}`."
    )
    row_reason = f"it is one of {len(homes):,} listings that {reason}: probably {cause}"
    return Finding(homes.index, row_reason, warning)


def _price_cause(ratio: float, deal: str | None) -> tuple[str, str]:
    """A monthly rent is between about 1/600 and 1/60 of a home's price."""
    if 1 / 600 < ratio < 1 / 60 and deal != "rent":
        return "these are rents among sales", "Set `deal: rent` on the source"
    if 60 < ratio < 600:
        return "these are sales among rents", "Set `deal: sale` on the source"
    if not 1 / 60 < ratio < 60:
        fix = f"Set `price_multiplier: {10.0 ** round(-np.log10(ratio)):.10g}` on the source"
        return "the prices are placeholders or on another scale", fix
    cause = "the price is another figure, or in another currency or period"
    return cause, "Name the price under the source's `columns:` or `selectors:`"


def _limits(homes: pd.DataFrame, sound: pd.DataFrame) -> Limits:
    def overlaps(place: str) -> bool:
        return homes[place].isin(sound[place].dropna()).mean() >= 0.5

    if overlaps("district") or overlaps("cell"):
        return _SAME_DISTRICT
    stated = [p for p in ("city", "region") if homes[p].notna().any() and sound[p].notna().any()]
    return _ELSEWHERE if stated and not any(map(overlaps, stated)) else _SAME_CITY


def _gaps(homes: pd.DataFrame, sound: pd.DataFrame, figure: str, keys: list[str]) -> pd.Series:
    """Each home's figure less the median of the sound homes that share its first matching key."""
    usual = pd.Series(np.nan, homes.index)
    for key in keys:
        usual = usual.fillna(homes[key].map(sound.groupby(key)[figure].median()).astype(float))
    return homes[figure] - usual.fillna(sound[figure].median())


def _is_beyond(gaps: pd.Series, times: float, noise: float = 0) -> bool:
    """Whether the median gap is over so many times, and over two of its standard errors."""
    standard_error = 1.25 * max(noise, robust_std(gaps.to_numpy())) / np.sqrt(len(gaps))
    return abs(gaps.median()) > max(np.log(times), 2 * standard_error)


def _times(gaps: pd.Series) -> str:
    ratio = np.exp(abs(gaps.median()))
    size = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
    return f"{size} times" if gaps.median() > 0 else f"1/{size}"
