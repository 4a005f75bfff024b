"""Dates, authors and the other things that a page says of itself."""
