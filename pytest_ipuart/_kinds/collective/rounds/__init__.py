"""Rounds of transfers, as a document states them."""
