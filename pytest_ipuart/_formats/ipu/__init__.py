"""What the IPU's compiler writes: a dump for each tile, and a table of patch calls."""
