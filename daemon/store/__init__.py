"""The write path, the checkouts that a memory serves, and the indexer."""
