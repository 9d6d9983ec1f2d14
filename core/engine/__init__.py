"""What every job shares: the ledger, citations, claims and durable runs."""
