"""What qamem says to an agent that did not ask, and what it keeps of the agent's session.

`qamem wrap`, `qamem hook` ─ operations/assist ─ sessions ─┬─ pages: on arriving, on a failed action
                                                           └─ outcomes: on a red or a green test
`lines` words all of it, and the replies of `qamem mcp --brief` too.
"""
