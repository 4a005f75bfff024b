"""Drafted tables and discovered seeds."""

from crawler.api.base import ProjectBase


class Finding(ProjectBase):
    pass
