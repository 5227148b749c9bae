"""All that users keep in git: goldens and the baseline."""
