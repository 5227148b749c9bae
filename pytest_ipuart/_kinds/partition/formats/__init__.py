"""The formats in which partitions come."""
