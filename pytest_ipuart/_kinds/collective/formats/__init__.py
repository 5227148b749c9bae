"""The formats in which schedules come."""
