"""Suggested terms."""

from crawler.api.base import ProjectBase


class Suggesting(ProjectBase):
    pass
