"""Accumulators made of other accumulators. They only arrange slots and results."""
