"""Groups, steps and folds to slot numbers."""
