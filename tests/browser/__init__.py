"""A package, so that the browser and the shared server end with its last test."""
