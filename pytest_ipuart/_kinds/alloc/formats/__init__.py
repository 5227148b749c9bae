"""The formats in which allocations come."""
