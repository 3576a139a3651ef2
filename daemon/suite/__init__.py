"""Starting from what the suite knows: flows, examples, and what a change will hit."""
