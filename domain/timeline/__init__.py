"""From what artefacts say to runs.

a reader ─ events ─ interpreter ─┬─ page_tracking, verdicts ─ steps
                                 ├─ transitions
                                 ├─ visits
                                 └─ failing_calls, failures
observations of one attempt ─ joining ─ combining ─ a run
"""
