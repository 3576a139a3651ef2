"""What several features ask of memory."""
