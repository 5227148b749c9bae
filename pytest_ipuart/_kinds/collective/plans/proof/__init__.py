"""The proof of a plan: its structure, its progress and its order."""
