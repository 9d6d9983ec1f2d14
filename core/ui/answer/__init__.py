"""An answer as HTML: its text, marks and sources."""
