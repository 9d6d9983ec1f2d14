"""A thread on a page: asking, and watching the answer come."""
