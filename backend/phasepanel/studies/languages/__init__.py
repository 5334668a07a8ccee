"""What a study's participants read in each of its languages."""
