"""Fitting on folds, and what the predictions are worth."""
