"""Reads what a site's own search offers: its form or OpenSearch description, and its result pages."""
