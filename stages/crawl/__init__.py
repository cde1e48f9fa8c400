"""Fetches a site's pages: HTTP, robots.txt, paging, the browser and the demo site."""
