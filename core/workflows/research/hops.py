"""Searches in several hops with no language model."""
