"""What a page is called, which route serves it, and its tree of roles and names."""
