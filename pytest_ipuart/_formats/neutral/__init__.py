"""Documents: JSON that belongs to no vendor, which any compiler can write for each kind."""
