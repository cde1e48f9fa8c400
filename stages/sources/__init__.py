"""Where listings come from: sites, files, the demo broker, and the record of them all."""
