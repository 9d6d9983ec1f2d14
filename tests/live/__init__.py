"""Tests against a real local language model; `python run.py test --live` runs them."""
