"""The ledger, the markers in a reply, and the claims that they stand behind."""
