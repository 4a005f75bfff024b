"""The curator's loop: explain, rescore, label, calibrate and tolerance."""

from crawler.api.base import ProjectBase


class Curating(ProjectBase):
    pass
