"""Proven ways through an application, and code that replays one and checks each step.

passing runs ── legs ──► ways ── choosing ──► a way ── moves ──► replay
"""
