"""A metric is the statistics that it needs and a pure formula. A family base does the rest."""
