"""Look for remembered locators on live pages, touching nothing.

`tour` decides which address each page has, and `page_probe` counts what is on one.
"""

from qamem.evidence.live.tour import LiveApp, look_at

__all__ = ["LiveApp", "look_at"]
