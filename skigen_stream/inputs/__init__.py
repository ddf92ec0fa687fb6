"""From anything array-like to checked rows. Every input rule lives in a frozen reader."""
