"""The models that estimate a price, and their ranges."""
