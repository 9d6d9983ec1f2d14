"""The Evaluation page. The address holds what it shows, so a refresh or a link keeps it."""
