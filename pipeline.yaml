# Run it with: python -m stages.run pipeline.yaml
# Every setting is described in docs/configuration.md.

market:
  country: US   # settles "$" and ambiguous numbers, and gives the area unit

sources:
  # A demonstration broker that works offline. It shows real sales in Ames, Iowa (De Cock, 2011).
  - demo: ames

  # For your own market, set your country above, delete the demo, and name brokers or files:
  # - url: https://broker.example/for-sale
  # - file: listings.xlsx

stages:
  - scrape: {max_age: 12h}
  - clean
  - remove_outliers: {method: robust}   # robust, zscore or none
  - scale: {method: zscore}             # zscore or minmax
  - train: {model: auto}                # auto, linear or line
  - unscale
  - report
