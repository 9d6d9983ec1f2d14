"""Keyword and vector search over documents and web pages, and the indexing behind it."""
