"""Centralized hypergraph learning (Gao et al. 2015), and its simpler relatives."""
