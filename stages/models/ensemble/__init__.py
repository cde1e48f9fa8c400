"""The default model: a Gaussian process and boosted trees, put together in `blend`."""
