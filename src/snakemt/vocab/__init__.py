"""The joint SentencePiece vocabulary."""
