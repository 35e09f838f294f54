"""What processing a scan gives."""

from dataclasses import dataclass


@dataclass
class Result:
    values: dict[str, float]
    """The features, by name. NaN is missing."""
    quality: dict[str, float]
    """Figures by which the scan is judged."""
