"""From an ADNI download to cross-validated Alzheimer's models."""
