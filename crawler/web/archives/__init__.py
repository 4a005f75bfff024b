"""Reads web archives: `files` finds the WARCs, `records` splits one, and `captures` tells what a record holds."""
