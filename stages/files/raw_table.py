"""The one shape in which listings leave every kind of source."""

import pandas as pd

from stages.spec.columns import PROVENANCE, STANDARD


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table of text, with every standard column, in a fixed order."""
    filled = [table for table in tables if len(table)]
    stacked = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    columns = list(dict.fromkeys([*STANDARD, *PROVENANCE, *stacked.columns]))
    absent = pd.Series(index=stacked.index, dtype="str")
    table = pd.DataFrame({name: stacked.get(name, absent) for name in columns}, copy=False)
    return table.astype(dict.fromkeys(columns, "str") | {"source_row": "int64"})
