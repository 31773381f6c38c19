"""What the user asked for, checked before any job starts."""
