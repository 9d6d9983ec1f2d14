"""Test cases, runs, and what runs keep."""
