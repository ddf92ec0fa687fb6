"""Turns the arguments of an update into checked rows. Every input rule lives here, once.

`convert` makes a typed column of each argument, a `Batch` holds those, and a `Reader` checks them.
"""
