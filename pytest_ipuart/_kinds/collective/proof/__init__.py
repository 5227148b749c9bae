"""What the three proofs share: the stages, symbolic sums and the wording."""
