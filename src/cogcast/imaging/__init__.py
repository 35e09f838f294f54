"""One scan in; derivatives, regional values and quality figures out."""
