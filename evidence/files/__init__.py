"""Files as users give them: zips, text, paths from other machines, and limits on their size."""
