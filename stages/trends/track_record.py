"""How the estimates and verdicts of the replay fared against what came next."""

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.table import Z_95
from stages.models.valuation.accuracy import accuracy
from stages.models.valuation.verdicts import judge

MONTH = pd.Timedelta(days=31)  # so that next month's export counts, whichever month it is
FOLLOWED = pd.Timedelta(days=28)  # a home listed more recently is too new to be judged
FEWEST_HOMES = 10  # a share of fewer says too little to show


class Comparison(Struct):
    """Later prices against their estimates. Figures are in percent."""

    first_day: str
    last_day: str
    rows: int
    mdape: float | None
    bias: float  # the median estimate against its price: negative is too low
    coverage: float | None


class Outcome(Struct):
    """What became of the homes with one verdict within a month. Figures are in percent."""

    verdict: str
    homes: int
    gone: float
    gone_margin: float
    cut: float


class TrackRecord(Struct):
    comparisons: dict[str, list[Comparison]]  # by the kind of price; the last is of all periods
    outcomes: list[Outcome]
    below_went_faster: bool | None  # than above; None if chance could explain the difference


def track_record(
    replay: pd.DataFrame, valuations: pd.DataFrame, spans: pd.DataFrame, stays: pd.DataFrame
) -> TrackRecord | None:
    if replay.empty:
        return None
    facts = valuations[["home_id", "price_kind", "first_seen", "suspect", "caveat"]]
    replayed = replay.join(facts.reset_index(drop=True), on="row")
    comparisons = {
        str(kind): _comparisons(rows)
        for kind, rows in replayed.groupby("price_kind")
        if len(rows) >= FEWEST_HOMES
    }
    outcomes = _outcomes(replayed, spans, stays)
    if not (comparisons or outcomes):
        return None
    return TrackRecord(comparisons, outcomes, _below_went_faster(outcomes))


def _comparisons(replayed: pd.DataFrame) -> list[Comparison]:
    """One for each period of the replay, if each has enough homes, and then one for all."""
    periods = [rows for _, rows in replayed.groupby("known_until")]
    if len(periods) == 1 or min(map(len, periods)) < FEWEST_HOMES:
        periods = []
    return [_comparison(rows) for rows in [*periods, replayed]]


def _comparison(rows: pd.DataFrame) -> Comparison:
    scores = accuracy(rows["price"], rows["estimate"], rows["low"], rows["high"])
    return Comparison(
        first_day=f"{rows['date'].min():%Y-%m-%d}",
        last_day=f"{rows['date'].max():%Y-%m-%d}",
        rows=len(rows),
        mdape=scores["mdape"],
        bias=100 * ((rows["estimate"] / rows["price"]).median() - 1),
        coverage=scores["coverage"],
    )


def _outcomes(replayed: pd.DataFrame, spans: pd.DataFrame, stays: pd.DataFrame) -> list[Outcome]:
    """Each home is followed from its arrival, with the verdict on its first price."""
    homes = replayed.assign(verdict=judge(replayed["price"], replayed)["verdict"])
    homes = homes[homes["suspect"].isna() & homes["caveat"].isna()].merge(stays, on="home_id")
    is_arrival = (homes["first_seen"] == homes["since"]) & ~homes["days_at_least"]
    # Newer homes are left out even if they have gone, or only the quick ones would count.
    had_a_month = homes["since"] + FOLLOWED <= stays["until"].max()
    homes = homes[is_arrival & had_a_month].drop_duplicates("home_id")

    deadline = homes["since"] + MONTH
    cuts = spans[spans["change"] == "price_cut"].merge(stays, on="home_id")
    early_cuts = cuts[(cuts["start"] > cuts["since"]) & (cuts["start"] <= cuts["since"] + MONTH)]
    is_gone = homes["left"] & (homes["until"] <= deadline)
    is_cut = homes["home_id"].isin(early_cuts["home_id"])

    outcomes = []
    for verdict in ("below", "within", "above"):
        called = homes["verdict"] == verdict
        if (count := int(called.sum())) >= FEWEST_HOMES:
            gone, cut = is_gone[called], is_cut[called]
            outcomes.append(
                Outcome(verdict, count, 100 * gone.mean(), 100 * _margin(gone), 100 * cut.mean())
            )
    return outcomes


def _margin(happened: pd.Series) -> float:
    """Half the Agresti-Coull 95% interval of a share, which does not vanish at 0% or 100%."""
    count = len(happened) + 4
    share = (happened.sum() + 2) / count
    return float(Z_95 * np.sqrt(share * (1 - share) / count))


def _below_went_faster(outcomes: list[Outcome]) -> bool | None:
    by_verdict = {outcome.verdict: outcome for outcome in outcomes}
    below, above = by_verdict.get("below"), by_verdict.get("above")
    if not (below and above):
        return None
    difference = below.gone - above.gone
    is_clear = abs(difference) > np.hypot(below.gone_margin, above.gone_margin)
    return bool(difference > 0) if is_clear else None
