"""The curator's loop: explain, rescore, label, calibrate and tolerance, as commands."""
