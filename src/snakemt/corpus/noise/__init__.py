"""Finding the pairs that should not be trained on."""
