"""One thin module for each engine. Import the one you need; each has its own extra."""
