"""State to values, warnings and text."""
