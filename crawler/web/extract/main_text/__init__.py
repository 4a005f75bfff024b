"""Which lines are a page's main text."""
