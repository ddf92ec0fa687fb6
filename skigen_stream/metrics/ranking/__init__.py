"""Metrics of how scores rank the rows."""
