from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import Json

if TYPE_CHECKING:
    from qamem.domain.diagnosis.probing import ProbeResult

_RESULTS = {
    "found": "found once",
    "ambiguous": "found several times",
    "missing": "missing",
    "unreached": "on pages not reached",
}
_PAGES_NAMED = 3


@click.command()
@click.option("--base-url", required=True, metavar="URL", help="Where the app is running.")
@click.option(
    "--storage-state", metavar="FILE", help="A Playwright storage state, to be signed in."
)
@click.option("--page", help="Check only the pages that match this.")
@click.option("--url", "urls", multiple=True, help="An address for a page with :id. Repeatable.")
@click.option(
    "--wait",
    type=click.FloatRange(0.1, 120),
    default=3.0,
    show_default=True,
    metavar="SECONDS",
    help="How long elements get to appear.",
)
@json_option
@pass_app
def command(
    app: App,
    base_url: str,
    storage_state: str | None,
    page: str | None,
    urls: tuple[str, ...],
    wait: float,
) -> None:
    """Check remembered locators on the live app, with no clicking or typing.

    It exits with 1 if a locator is newly missing or ambiguous, or if no page could be reached.
    """
    import msgspec

    from qamem.domain.diagnosis.probing import PagePlan
    from qamem.evidence.live import LiveApp, look_at

    site = LiveApp.at(base_url, urls, Path(app.path(storage_state)) if storage_state else None)
    plan = app.memory.operate("plan_probes", pageUrl=page)
    if not plan["pages"]:
        where = f"on a page that matches {page!r}" if page else "on a known page"
        raise click.ClickException(f"No locator has held {where}, so there is nothing to check.")
    with output.progress(f"Opening {output.count(len(plan['pages']), 'page')}"):
        pages = msgspec.convert(plan["pages"], list[PagePlan])
        results = look_at(site, pages, wait, plan["chromium"])
    kept = app.memory.operate(
        "keep_probes", origin=site.origin, results=msgspec.to_builtins(results)
    )
    result = {"origin": site.origin, "results": list(map(_row, results)), "commit": kept["commit"]}
    app.show(result | {"note": kept.get("note")}, _render)
    none_reached = all(each.outcome == "unreached" for each in results)
    if none_reached or any(each.alarming for each in results):
        raise SystemExit(1)


def _row(result: "ProbeResult") -> Json:
    return {
        "pageUrl": result.page,
        "locator": result.target.locator,
        "result": result.outcome,
        "detail": result.detail,
        "conclusive": result.outcome != "unreached" and not result.doubtful,
        "alarming": result.alarming,
        "broken": result.target.broken,
        "candidateFor": result.target.candidate_for,
    }


def _render(result: Json) -> None:
    """What is wrong comes first. What proves nothing is only counted."""
    rows = result["results"]
    own = [row for row in rows if not row["candidateFor"]]
    wrong = [row for row in own if row["conclusive"] and row["result"] != "found"]
    wrong.sort(key=lambda row: not row["alarming"])
    for page, group in groupby([*wrong, *(r for r in rows if r["candidateFor"])], key=_page):
        output.line(output.styled(page, "cyan"))
        for row in group:
            _print_row(row)
    unreached = {_page(row): row["detail"] for row in own if row["result"] == "unreached"}
    for reason in dict.fromkeys(unreached.values()):
        pages = [page for page, detail in unreached.items() if detail == reason]
        more = f" and {len(pages) - _PAGES_NAMED} more" if pages[_PAGES_NAMED:] else ""
        named = output.styled(", ".join(pages[:_PAGES_NAMED]), "cyan")
        output.line(named, more, output.styled(f"  not reached: {reason}", "yellow"))
    found = sum(row["result"] == "found" for row in own)
    output.line(
        f"Of {output.count(len(own), 'locator')}, {len(wrong)} wrong and {found} found once."
    )
    unsure = Counter(
        _result(row) for row in own if not row["conclusive"] and row["result"] != "found"
    )
    if unsure:
        counts = "; ".join(f"{count} {name}" for name, count in unsure.most_common())
        output.line(output.styled(f"Inconclusive: {counts}. --json lists them.", "dim"))


def _page(row: Json) -> str:
    return str(row["pageUrl"])


def _result(row: Json) -> str:
    doubtful = row["result"] in ("missing", "ambiguous") and not row["conclusive"]
    return _RESULTS[row["result"]] + ", which may be normal" * doubtful


def _print_row(row: Json) -> None:
    style: output.Style = "green" if row["result"] == "found" else "yellow"
    result = output.styled(_result(row), "red" if row["alarming"] else style)
    output.line("  ", output.styled(row["locator"], "bold"), "  ", result)
    remarks = (
        row["candidateFor"] and f"a candidate for {row['candidateFor']}",
        row["broken"] and "runs have already shown it broken",
        row["detail"],
    )
    for remark in filter(None, remarks):
        output.line(output.styled(f"    {remark}", "dim"))
