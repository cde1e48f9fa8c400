"""A made-up town whose true values are known, and the pipeline run on it in this process."""

import numpy as np
import pandas as pd

from stages import api
from stages.commands.cli import main
from stages.models.estimators.fit import Fit
from stages.models.serialize import unpack
from tests.support import artifact, write_config

QUARTERS = {"Harbour": 0.35, "Old Town": 0.15, "Gärten": 0, "Mill End": -0.1, "Sidings": -0.3}
NOISE = 0.07


def town(homes, seed=0):
    chance = np.random.default_rng(seed)
    quarter = chance.integers(len(QUARTERS), size=homes)
    area = chance.lognormal(4.5, 0.35, homes).round(1)
    parking, condition = chance.integers(3, size=homes), chance.integers(1, 6, size=homes)
    day = chance.integers(730, size=homes)
    effects = np.array(list(QUARTERS.values()))[quarter] + 0.05 * parking + 0.08 * (condition - 3)
    noise = chance.normal(0, NOISE, homes)
    price = 3000 * area * np.exp(effects + 0.1 * (day - 730) / 365 + noise)
    return pd.DataFrame(
        {
            "id": [f"H{seed}-{number}" for number in range(homes)],
            "price": price.round(-2).astype(int),
            "area": area,
            "bedrooms": np.maximum(1, area / 35 + chance.normal(0, 0.5, homes)).round().astype(int),
            "parking": parking,
            "condition": condition,
            "neighborhood": np.array(list(QUARTERS))[quarter],
            "latitude": (52.3 + 0.015 * quarter + chance.normal(0, 0.003, homes)).round(5),
            "longitude": (4.9 + 0.02 * (quarter % 2) + chance.normal(0, 0.004, homes)).round(5),
            "date": np.datetime64("2023-01-01") + day,
        }
    )


class Run:
    """The pipeline up to `unscale`, on one table, with settings by stage name."""

    def __init__(self, folder, table, status=0, **settings):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        pd.DataFrame(table).to_csv(folder / "homes.csv", index=False)
        names = ("scrape", "clean", "remove_outliers", "scale", "train", "unscale")
        self.config = write_config(
            folder,
            market={"area_unit": "m2"},
            sources=[{"file": "homes.csv"}],
            stages=[{name: settings[name]} if name in settings else name for name in names],
        )
        assert main(["run", str(self.config)]) == status

    def __getitem__(self, name):
        return artifact(self.folder, name)

    @property
    def model(self):
        return self["unscale/model.json"]

    @property
    def valued(self):
        return self["remove_outliers/listings.parquet"].join(self["unscale/estimates.parquet"])

    @property
    def fit(self):
        return unpack((self.folder / "artifacts/train/fit.msgpack").read_bytes(), Fit)

    def load(self):
        return api.load(self.config)
