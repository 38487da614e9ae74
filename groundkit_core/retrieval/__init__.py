"""Reading a collection: searching it, and listing what it holds."""
