"""The mathematics: scaling, descent, valuation, ranges, comparables and accuracy."""
