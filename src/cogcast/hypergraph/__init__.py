"""Hypergraphs over people."""
