"""How often the first candidate repairs a locator that a real release broke.

    python -m benchmarks.repair [--tuning] [--misses]

It needs uv, npm and Chromium. The method is in docs/figures.md.
"""

from collections import Counter
from pathlib import Path

import click
from platformdirs import user_cache_path

from benchmarks.repair.apps import APPS, App
from benchmarks.repair.recording import read_trace, record, role_tree
from benchmarks.repair.scoring import METHODS, Outcome, offers_another, outcomes
from qamem.domain.pages.tree import listed_elements

_COLUMNS = ("Still there", "Top-1", "Wrong", "Abstained", "Removed", "Suggested anyway")


@click.command()
@click.option("--tuning", is_flag=True, help="Run the tuning applications, not the held-out ones.")
@click.option("--misses", is_flag=True, help="List each break that qamem got wrong or left.")
@click.option("--cache", type=Path, default=user_cache_path("qamem") / "repair-benchmark")
def main(tuning: bool, misses: bool, cache: Path) -> None:
    apps = [app for app in APPS if app.held_out != tuning]
    cache = cache.absolute()
    by_app = {app.name: outcomes(app, cache) for app in apps}
    by_method = {name: [o for found in by_app.values() for o in found[name]] for name in METHODS}
    ours = by_method["qamem"]
    _table("Method", by_method)
    _table("Application", {name: found["qamem"] for name, found in by_app.items()})
    kinds = ("role", "id", "css", "xpath")
    _table("Locator that broke", {k: [o for o in ours if o.case.kind == k] for k in kinds})
    broken = sum(
        bool(e.broken) for app in apps for old, _ in record(app, cache) for e in old.elements
    )
    offered = [outcome for outcome in ours if outcome.suggested]
    print(f"{broken} breaks, of which {broken - len(ours)} have no one right answer.")
    print(f"{sum(len(o.found) == 1 for o in offered)} of {len(offered)} suggestions were unique.")
    right = [outcome for outcome in ours if outcome.verdict == "right"]
    another = _share(sum(map(offers_another, right)), len(right))
    print(f"With the right element taken out, another was offered for {another} of {len(right)}.")
    _agreement(apps, cache)
    for outcome in ours if misses else ():
        if outcome.verdict not in ("right", "silent"):
            case, code = outcome.case, outcome.suggested and outcome.suggested.code
            was = case.element.name or case.element.text
            print(f"{outcome.verdict}: {case.page} {case.element.role} {was!r} -> {code}")


def _agreement(apps: list[App], cache: Path) -> None:
    both = dom_only = browser_only = 0
    for page in (page for app in apps for pair in record(app, cache) for page in pair):
        dom = set(listed_elements(read_trace(cache / page.trace)[0]))
        browser = set(listed_elements(role_tree(page)))
        both += len(dom & browser)
        dom_only += len(dom - browser)
        browser_only += len(browser - dom)
    print(
        f"Roles and names: {both} in both the DOM's trees and the browser's, "
        f"{dom_only} only in the first, {browser_only} only in the second."
    )


def _table(heading: str, rows: dict[str, list[Outcome]]) -> None:
    print("| " + " | ".join((heading, *_COLUMNS)) + " |")
    print("| --- " * (len(_COLUMNS) + 1) + "|")
    for name, found in rows.items():
        count = Counter(outcome.verdict for outcome in found)
        removed = count["false"] + count["silent"]
        there = len(found) - removed
        shares = (_share(count[verdict], there) for verdict in ("right", "wrong", "abstained"))
        cells = (name, there, *shares, removed, _share(count["false"], removed))
        print("| " + " | ".join(map(str, cells)) + " |")
    print()


def _share(count: int, total: int) -> str:
    return f"{count} ({count / total:.1%})" if total else "0"


main()
