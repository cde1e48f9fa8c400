"""Checks sets of listings against the rest: each source, and each unknown property type.

The thresholds were chosen on `benchmarks/planted_errors.py`, whose sound sources include brokers
of only the dearest and only the cheapest homes.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stages.checks.outliers import is_rent_share, map_cells
from stages.models.features.table import robust_std, sample
from stages.normalize.listings import unknown_types
from stages.parse.countries import convert_area
from stages.parse.vectorized import map_distinct
from stages.parse.vocabulary import match_key
from stages.spec.market_profile import MarketProfile

_FEWEST = 5  # priced listings; a smaller source is judged row by row
_SAMPLE = 2000  # listings of a source, which are plenty for a median
_USUAL_AREA_M2 = (15, 400)  # a source's median lies between these
_PLACES = ["district", "cell", "city"]  # homes are compared within the first that they share
_CLOSE_ENOUGH = 1.3  # times the typical price per area; such a source needs no closer look
# Two clusters of prices are two markets if they lie this many times, and deviations, apart.
_SPLIT_TIMES, _SPLIT_DEVIATIONS = 6, 2.5
_LEAST_CLUSTER = 0.05  # of a source; fewer wrong prices are left to the check of single rows
_SMALL_SHARE = 0.25  # of a source or of the largest one; so small a part counts as a minority
_UNLIKE_TYPE = 1.7  # times off, from which an unknown type does not rank
_NO_HOME_TYPE = 3  # times off, from which it does not shape the fit either
_OTHER_SCALE = 60  # times off, which no other column or usual currency explains


class Limits(NamedTuple):
    """How many times off a sound source can be."""

    price: float
    area: float


# The less is known of the homes' places, the more of a difference their places may explain.
_SAME_DISTRICT, _SAME_CITY, _ELSEWHERE = Limits(3, 1.7), Limits(6, 2.5), Limits(30, 5)


class Difference(NamedTuple):
    """Parts of sentences about listings that are unlike the rest."""

    size: str  # as in "cost 1/250 as much as like homes"
    cause: str
    fix: str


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
    findings, sources = [], {}
    for key, homes in _figures(priced).groupby(priced["source"]):
        if (name := str(key)) in trust:  # it is neither judged nor a measure for the others
            continue
        if halves := _two_markets(homes, market.deal):
            odd, usual = halves
            if difference := _difference(odd, usual, market):
                subject = f"{name} holds two markets: {len(odd):,} of its {len(homes):,} listings"
                # A setting of the whole source would spoil its other part.
                fix = f"Make them a source of their own, or set {_filter(odd, usual)}"
                findings.append(_finding(odd, name, subject, difference._replace(fix=fix)))
                homes = usual
        if len(homes) >= _FEWEST:
            sources[name] = homes

    if len(sources) < 2:
        return findings
    # Sources close to the most typical one are sound. The rest follow, the nearest first.
    distances = _distances_from_typical(sources, market).sort_values(kind="stable")
    is_sound = distances <= np.log(_CLOSE_ENOUGH)
    sound = pd.concat(_sampled(sources[name]) for name in distances.index[is_sound])
    for name in distances.index[~is_sound]:
        if difference := _difference(sources[name], sound, market):
            others = "the other sources"
            if len(sources) == 2:  # nothing proves which of them is wrong
                others = f"{distances.index[0]} (if that is the misread one, mend it instead)"
            subject = f"{name} is far off {others}: its listings"
            findings.append(_finding(sources[name], name, subject, difference))
        else:
            sound = pd.concat([sound, _sampled(sources[name])])
    return findings


def _finding(homes: pd.DataFrame, source: str, subject: str, difference: Difference) -> Finding:
    size, cause, fix = difference
    warning = (
        f"{subject} {size}. Probably {cause}. They neither shape the fit nor rank. {fix}. "
        f"If the figures are right, set {_trust_setting(source)}."
    )
    reason = f"it is one of {len(homes):,} listings that {size}: probably {cause}"
    return Finding(homes.index, reason, warning)


def _trust_setting(name: str) -> str:
    return f"`remove_outliers: {{trust: [{json.dumps(name, ensure_ascii=False)}]}}`"


def _filter(odd: pd.DataFrame, usual: pd.DataFrame) -> str:
    """The setting that parts two clusters, by the figure in which they differ most."""
    distances = odd[["price", "area"]].median() - usual[["price", "area"]].median()
    name = distances.abs().idxmax()
    midway = float(f"{np.exp(usual[name].median() + distances[name] / 2):.2g}")
    return f"`clean: {{{name}: {{{'min' if distances[name] < 0 else 'max'}: {midway:.0f}}}}}`"


def _odd_types(priced: pd.DataFrame, market: MarketProfile, trust: list[str]) -> Iterator[Finding]:
    """Find the types that no word list has and that are priced unlike the rest, as land is."""
    labels = unknown_types(priced, market.country)
    # The commonest label is that of ordinary homes, whether or not it is known.
    counts = labels.value_counts(dropna=False).sort_index(na_position="first")
    labels = labels[~labels.isin([counts.idxmax(), *trust])].dropna()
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
                f"if these are homes, set {_trust_setting(str(label))}."
            )
            yield Finding(own.index, reason, warning, not _is_beyond(own, _NO_HOME_TYPE))


def _figures(priced: pd.DataFrame) -> pd.DataFrame:
    """The logs of `price`, `area` and `rate` (per area), and the keys that make homes alike."""
    price, area = np.log(priced["price"]), np.log(priced["area"])
    district = priced["neighborhood"].fillna(priced["postal_code"])
    figures = {"price": price, "area": area, "rate": price - area, "cell": map_cells(priced, 0.02)}
    places = {"district": district, "city": priced["city"]}
    places = {name: map_distinct(names, match_key) for name, names in places.items()}
    counts = {name: priced[name] for name in ("bedrooms", "rooms")}
    return pd.DataFrame(figures | places | counts | {"region": map_cells(priced, 0.5)})


def _sampled(homes: pd.DataFrame) -> pd.DataFrame:
    return homes.iloc[sample(np.arange(len(homes)), _SAMPLE)]


def _two_markets(homes: pd.DataFrame, deal: str | None) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The odd and the usual listings, if their prices per area form two separate clusters."""
    rate = homes["rate"].fillna(homes["price"] - np.nan_to_num(homes["area"].median()))
    ordered = np.sort(rate)
    fewest = max(_FEWEST, int(_LEAST_CLUSTER * len(rate)))
    if len(rate) < 2 * fewest:
        return None
    middle = (ordered[fewest - 1] + ordered[-fewest]) / 2
    cheap, dear = ordered[ordered < middle], ordered[ordered >= middle]
    if min(len(cheap), len(dear)) < fewest:
        return None
    spread = _SPLIT_DEVIATIONS * (robust_std(cheap) + robust_std(dear))
    if np.median(dear) - np.median(cheap) < max(np.log(_SPLIT_TIMES), spread):
        return None
    # A small minority is the odd part. Otherwise the cheap part is, unless the market is of rents.
    is_lopsided = min(len(cheap), len(dear)) < _SMALL_SHARE * len(rate)
    cheap_is_odd = len(cheap) < len(dear) if is_lopsided else deal != "rent"
    is_odd = rate < middle if cheap_is_odd else rate >= middle
    return homes[is_odd], homes[~is_odd]


def _distances_from_typical(sources: dict[str, pd.DataFrame], market: MarketProfile) -> pd.Series:
    """How far each source's log price per area is from the weighted median of all the sources'."""
    price = pd.Series({name: homes["price"].median() for name, homes in sources.items()})
    area = pd.Series({name: homes["area"].median() for name, homes in sources.items()})
    sizes = pd.Series({name: len(homes) for name, homes in sources.items()})
    level = price - area.fillna(area.median()).fillna(0)

    # A small source has half the weight. One with an implausible median area has almost none.
    least = convert_area(_USUAL_AREA_M2[0], "m2", market.area_unit)
    most = convert_area(_USUAL_AREA_M2[1], "m2", market.area_unit or "sqft")
    weights = pd.Series(1.0, sizes.index).mask(sizes < _SMALL_SHARE * sizes.max(), 0.5)
    weights = weights.mask((area < np.log(least)) | (area > np.log(most)), 0.01)
    # Most misreadings make homes look cheap, so a tie goes to the dearer source. But among rents
    # the dearer one holds sales.
    weights = weights[level.sort_values(ascending=market.deal == "rent").index]
    typical = (weights.cumsum() >= weights.sum() / 2).idxmax()
    return (level - level[typical]).abs()


def _difference(
    homes: pd.DataFrame, sound: pd.DataFrame, market: MarketProfile
) -> Difference | None:
    """How homes differ from sound ones in the same places; None if within the `Limits`."""
    homes = _sampled(homes)
    limits = _limits(homes, sound)
    rate = _gaps(homes, sound, "rate", _PLACES).dropna()
    area = _gaps(homes, sound, "area", ["bedrooms", "rooms"]).dropna()
    if len(rate) < _FEWEST:  # without areas, size may explain a difference too
        rate, limits = _gaps(homes, sound, "price", _PLACES), _ELSEWHERE
    # A wrong area moves the price per area about as far the other way. Large homes that are dear,
    # or small ones that are cheap, are just a broker's speciality.
    elif len(area) >= _FEWEST and _is_beyond(area, limits.area) and _is_beyond(rate, limits.area):
        price_gap = area.median() + rate.median()
        if abs(price_gap) < abs(area.median()):
            cause = (
                "the plot's area, or in another unit" if area.median() > 0 else "in another unit"
            )
            return Difference(
                f"have {_times(area)} the area of like homes at {_times(rate)} the price per area",
                f"the area is {cause}",
                "Name the floor area under the source's `columns:` or `selectors:`, or put a "
                "file's unit in its header, as in `area (sqft)`",
            )
    if not _is_beyond(rate, limits.price):
        return None
    cause, fix = _price_cause(float(np.exp(rate.median())), market.deal)
    return Difference(f"cost {_times(rate)} as much as like homes", cause, fix)


def _price_cause(ratio: float, deal: str | None) -> tuple[str, str]:
    """The likely cause of prices that are this many times the usual ones, and its fix."""
    if is_rent_share(ratio) and deal != "rent":
        return "these are rents among sales", "Set `deal: rent` on the source"
    if is_rent_share(1 / ratio) and deal != "sale":
        return "these are sales among rents", "Set `deal: sale` on the source"
    if not 1 / _OTHER_SCALE < ratio < _OTHER_SCALE:
        multiplier = np.format_float_positional(10.0 ** round(-np.log10(ratio)), 12, trim="-")
        fix = f"Set `price_multiplier: {multiplier}` on the source"
        return "the prices are placeholders or on another scale", fix
    cause = "the price is another figure, or in another currency or period"
    return cause, "Name the price under the source's `columns:` or `selectors:`"


def _limits(homes: pd.DataFrame, sound: pd.DataFrame) -> Limits:
    """The limits that fit how far the two sets are known to be in the same places."""

    def overlaps(place: str) -> bool:
        return homes[place].isin(sound[place].dropna()).mean() >= 0.5

    if overlaps("district") or overlaps("cell"):
        return _SAME_DISTRICT
    known = [key for key in ("city", "region") if homes[key].count() and sound[key].count()]
    return _ELSEWHERE if known and not any(map(overlaps, known)) else _SAME_CITY


def _gaps(homes: pd.DataFrame, sound: pd.DataFrame, figure: str, keys: list[str]) -> pd.Series:
    """Each home's figure less the median of the sound homes that share its first matching key."""
    usual = pd.Series(np.nan, homes.index)
    for key in keys:
        usual = usual.fillna(homes[key].map(sound.groupby(key)[figure].median()).astype(float))
    return homes[figure] - usual.fillna(sound[figure].median())


def _is_beyond(gaps: pd.Series, times: float, noise: float = 0) -> bool:
    """Whether the median gap is over so many times, and over two of its standard errors."""
    # The standard error of a median is the root of pi / 2 times that of a mean.
    standard_error = max(noise, robust_std(gaps.to_numpy())) * np.sqrt(np.pi / 2 / len(gaps))
    return abs(gaps.median()) > max(np.log(times), 2 * standard_error)


def _times(gaps: pd.Series) -> str:
    """The median gap, as in "2.5 times" or "1/250"."""
    ratio = np.exp(abs(gaps.median()))
    size = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
    return f"{size} times" if gaps.median() > 0 else f"1/{size}"
