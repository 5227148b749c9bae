"""What every kind is built from. Nothing here knows a kind by name."""
