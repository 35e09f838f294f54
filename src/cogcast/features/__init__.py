"""Derivatives to a table of features for each modality, and those to the numbers that a model sees."""
