"""Sourcebook's internals. The public interface is the command line and the HTTP API."""
