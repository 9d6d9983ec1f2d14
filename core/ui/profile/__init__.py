"""The Profile page, and what visitors see."""
