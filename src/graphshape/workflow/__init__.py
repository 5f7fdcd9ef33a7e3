"""One function per command: read, fit, write."""
