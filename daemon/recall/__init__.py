"""From a question to ranked learnings, and the log of how that went."""
