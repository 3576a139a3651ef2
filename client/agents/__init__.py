"""The processes that sit beside an agent: `relay` for `qamem wrap`, and `hooks` for `qamem hook`.

They only carry text to the daemon and a block back, so they start at once, and whatever goes wrong
in them leaves the agent's own call as it was.
"""
