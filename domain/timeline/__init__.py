"""From what artefacts say to runs: verdicts, failures, scripts and joining."""
