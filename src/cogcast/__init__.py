"""From an ADNI download to cross-validated Alzheimer's models."""

__version__ = "0.3.0"
