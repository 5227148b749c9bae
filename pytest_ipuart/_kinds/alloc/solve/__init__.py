"""Finding a placement, or a proof that none exists."""
