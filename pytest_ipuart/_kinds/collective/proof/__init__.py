"""The proof that a schedule computes its collective, under every interleaving."""
