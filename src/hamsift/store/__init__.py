"""A model on disk: a ledger of lessons, and counts that always equal the ledger's weighted sum."""
