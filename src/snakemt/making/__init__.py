"""Corpora made by models: back-translated, distilled or filtered."""
