"""Gives each row a slot, by its group, its step and its fold."""
