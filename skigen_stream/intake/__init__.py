"""How a batch reaches the state, by its size and place alone. No input rule lives here."""
