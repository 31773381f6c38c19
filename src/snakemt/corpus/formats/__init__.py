"""A reader per file format. `reading.py` chooses among them."""
