"""What the proofs of schedules and plans share: the stages, symbolic sums and the wording."""
