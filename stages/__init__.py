"""FairAsk: collect a market's listings, value every home, and say what changed."""

__version__ = "0.2.0"
