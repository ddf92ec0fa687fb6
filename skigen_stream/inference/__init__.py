"""Turns folds into standard errors, intervals and paired tests."""
