"""Profile Q&A: a curated answer if there is one, else one that the profile's own words support."""
