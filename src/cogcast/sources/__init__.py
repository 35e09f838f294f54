"""ADNI, AIBL, BIDS and plain tables, each read into the same manifest."""
