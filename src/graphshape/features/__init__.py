"""Tables of named columns that describe nodes, and their encoding as numbers."""
