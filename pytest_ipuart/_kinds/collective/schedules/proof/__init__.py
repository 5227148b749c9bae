"""The proof of a schedule: its structure, its progress and its order."""
