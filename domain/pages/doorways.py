"""Addresses that an app passes through as it starts, and that are no page of their own.

A single-page app may draw itself at `/`, and only then move to `/#/browse`. A quick test acts in
between. Its steps belong to the page that the app was on its way to, and did not take it there.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from qamem.domain.base import Value
from qamem.domain.pages.screens import Screen, fullest
from qamem.domain.pages.variables import PageAddress


class Redirect(Value, frozen=True, tag=True):
    """The app went from one page to another while the test did nothing."""

    source: str
    target: str


class Shown(NamedTuple):
    """What runs saw on one template."""

    screens: list[Screen]
    marks: set[str]  # of the elements that they used in regions which pages share


def doorways_among(redirects: Collection[Redirect], shown: Mapping[str, Shown]) -> dict[str, str]:
    """Each doorway's page. It redirects to that alone, and shows nothing that the page does not."""
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for each in redirects:
        if each.source != each.target:
            targets[each.source].add(each.target)
    found = {
        source: target
        for source, (target, *others) in targets.items()
        if not others and _is_part_of(shown[source], shown[target])
    }
    return {source: target for source, target in found.items() if target not in found}


def keys_written_by_the_app(redirects: Collection[Redirect]) -> set[str]:
    """Those of hash routes' queries that no test had to ask for.

    Such a key notes the screen a moment after it is shown, so a step may see it or not.
    """

    def keys(page: str) -> set[str]:
        return {key for key, _ in PageAddress.of(page).query if key.startswith("#")}

    return {key for each in redirects for key in keys(each.target) - keys(each.source)}


def _is_part_of(doorway: Shown, page: Shown) -> bool:
    screen = fullest(doorway.screens)
    if not screen.size:  # only a header has been drawn
        return bool(doorway.screens and doorway.marks & page.marks)
    there = {name for each in page.screens for name in (*each.headings, *each.controls)}
    return there.issuperset((*screen.headings, *screen.controls))
