"""From folds to standard errors, intervals and paired tests."""
