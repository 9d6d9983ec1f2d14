"""A package, so that the shared server ends with its last test."""
