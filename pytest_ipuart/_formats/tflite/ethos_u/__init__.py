"""The command streams of Arm's Ethos-U55, U65 and U85, which Vela puts into a model."""
