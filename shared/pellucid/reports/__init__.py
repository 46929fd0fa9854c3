"""Runs and explanations as sections that pages and exports share, and as files."""

from pellucid.reports.exports import case_report, export_files

__all__ = ["case_report", "export_files"]
