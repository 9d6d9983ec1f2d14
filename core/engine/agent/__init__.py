"""The one tool loop, and its caps."""
