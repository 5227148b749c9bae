"""The collectives that a compiled XLA module runs. They have no steps, and so no proof."""
