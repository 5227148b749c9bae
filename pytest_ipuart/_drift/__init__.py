"""What differs between an old side and a new one, and how much it matters."""
