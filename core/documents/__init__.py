"""Bytes to text with pages and headings, and text to passages."""
