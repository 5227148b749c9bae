"""The settings, the files of a build, and their names."""
