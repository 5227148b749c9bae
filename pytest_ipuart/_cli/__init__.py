"""The command line. It never imports pytest."""
