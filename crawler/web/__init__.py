"""URL to page: robots.txt, HTTP, decoding and extraction."""
