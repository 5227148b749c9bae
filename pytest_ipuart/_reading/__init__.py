"""From a file's bytes to an ``Evaluation``, which is all that the file says."""
