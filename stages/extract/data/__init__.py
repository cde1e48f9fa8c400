"""Listings in JSON and XML, whether a reply of its own or hidden in a page."""
