"""Finding a remembered element on a page that has changed, by rule.

`element_similarity` scores two elements, and `page_context` adds what their pages show.
`pairing` lets the old page's elements compete for the new one's, `search` picks among what is
left, `writing` gives it a locator, and `resolving` checks that the locator finds it alone.
"""

from qamem.domain.matching.changes import PageChange, describe_change
from qamem.domain.matching.resolving import resolve
from qamem.domain.matching.search import Candidate, candidates

__all__ = ["Candidate", "PageChange", "candidates", "describe_change", "resolve"]
