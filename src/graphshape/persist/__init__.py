"""Plain state to files and back, with migrations from earlier formats."""
