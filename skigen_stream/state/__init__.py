"""Channels of statistics, to which batches are added and other states merged."""
