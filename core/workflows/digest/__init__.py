"""A digest's run: Ask, from only what earlier runs have not seen."""
