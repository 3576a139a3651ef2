"""Auditing memory: what changed between two commits (`review`), and one learning's `life`.

Both ask `domain.learning.changes` what became of a learning, and `causes` for the runs and edits
behind that.
"""
