"""What is learned from a site's first pages, so that the rest are read several times faster."""
