"""What prose says: of names, and of the display that it leads to."""
