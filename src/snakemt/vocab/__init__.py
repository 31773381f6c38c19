"""Text as token ids: SentencePiece and word vocabularies, their growth, and word vectors."""
