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
    "unreached": "page not reached",
}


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
    for page, group in groupby(result["results"], key=lambda row: row["pageUrl"]):
        rows = list(group)
        reasons = {(row["result"], row["detail"]) for row in rows}
        if len(reasons) == 1 and rows[0]["result"] == "unreached":
            told = f"  not reached: {rows[0]['detail']} ({output.count(len(rows), 'locator')})"
            output.line(output.styled(page, "cyan"), output.styled(told, "yellow"))
            continue
        notable = [row for row in rows if row["result"] != "found" or row["candidateFor"]]
        found = f"  {len(rows) - len(notable)} found once"
        output.line(output.styled(page, "cyan"), output.styled(found, "dim"))
        for row in notable:
            _print_row(row)
    counts = Counter(_result(row) for row in result["results"] if not row["candidateFor"])
    summary = ", ".join(f"{name}: {count}" for name, count in counts.most_common())
    output.line("\n", f"Of {output.count(counts.total(), 'locator')}, {summary}.")


def _result(row: Json) -> str:
    doubtful = row["result"] == "missing" and not row["conclusive"]
    return "missing, which may be normal" if doubtful else _RESULTS[row["result"]]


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
