"""The formats in which patch tables come."""
