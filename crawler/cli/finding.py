"""Drafted tables and discovered seeds, as commands."""
