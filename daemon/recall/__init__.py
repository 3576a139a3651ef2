"""Recall, and the background work that keeps its index caught up."""
