"""The Digests page."""
