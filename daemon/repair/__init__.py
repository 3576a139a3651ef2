"""Why a test failed and what would mend it (`diagnosis`), and what a live page says (`probing`).

These modules fetch and report. Every decision is made in `domain.diagnosis`, and nothing here
makes a fact: only a passing run turns a candidate into a repair.
"""
