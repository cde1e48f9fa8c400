"""Builds the report, the market analysis for one home, and the digest's wording."""
