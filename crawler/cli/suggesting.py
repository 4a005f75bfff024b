"""Suggested terms, as commands."""
