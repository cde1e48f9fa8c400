"""history.sqlite: what each source listed, and the events that follow from it."""
