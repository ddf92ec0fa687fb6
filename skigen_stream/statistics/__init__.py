"""Mergeable summaries of rows. Nothing else accumulates."""
