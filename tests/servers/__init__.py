"""Loopback servers that stand in for outside services by speaking their protocols."""
