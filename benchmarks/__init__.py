"""Speed as ratios measured side by side. Run all of it with `python -m benchmarks`."""
