"""A digest's run: the news in what earlier runs have not seen."""
