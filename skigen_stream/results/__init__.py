"""Turns a state into values, warnings, tables and text."""
