"""`qamem recall`."""

import sys
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client.text import decode

_NOTHING = {
    "zero_results": "No run has shown anything about that.",
    "no_query": "Ask a question, or name a page, a spec or a type.",
    "embed_failed": "Nothing matches those words.",
    "index_unavailable": "Nothing matches those words.",
    "indexing": "Nothing so far, but the index is still catching up: see `qamem status --wait`.",
    "disabled": "Recall is switched off: PROJECT_MEMORY_LEARNINGS_RECALL_ENABLED is false.",
    "shadow": "Measured and withheld: PROJECT_MEMORY_LEARNINGS_SHADOW_ENABLED is true.",
}
_PARTS = {"postgres": "Postgres", "model": "the model"}


@click.command()
@click.argument("question", nargs=-1)
@click.option("--type", "types", multiple=True, help="Only this type, such as healing_outcome.")
@click.option("--page", help="Only pages whose path holds this.")
@click.option("--spec", help="Only specs whose path holds this.")
@click.option(
    "--mode",
    type=click.Choice(["hybrid", "lexical", "vector", "structured"]),
    default="hybrid",
    show_default=True,
    help="How to search.",
)
@click.option("-n", "--limit", default=5, show_default=True, help="The most answers to show.")
@click.option("--include-unverified", is_flag=True, help="Also notes that no run bears out.")
@click.option("--as-of", metavar="REF", help="Answer as of a commit or a tag.")
@json_option
@pass_app
def command(app: App, /, question: tuple[str, ...], **options: Any) -> None:
    """Ask what test runs have proved.

    For example: qamem recall "What locator passed for the checkout button?"

    A question of - is read from standard input: qamem recall - < console.log
    """
    if question == ("-",):
        question = (decode(sys.stdin.buffer.read()),)
    if not (question or options["types"] or options["page"] or options["spec"]):
        raise click.UsageError(_NOTHING["no_query"])
    with output.progress("Starting the index"):
        result = app.memory.call(
            "memory_recall",
            query=" ".join(question),
            types=list(options["types"]),
            pageUrl=options["page"],
            specPath=options["spec"],
            mode=options["mode"],
            limit=options["limit"],
            includeUnverified=options["include_unverified"],
            asOf=options["as_of"],
        )
    app.show(result, _render)


def _render(result: dict[str, Any]) -> None:
    for number, item in enumerate(result["items"], 1):
        _render_item(number, item)
    if result["items"]:
        served = f"{output.count(len(result['items']), 'learning')}, by {result['mode']} search."
        output.line(output.styled(served, "dim"))
    elif result["reason"] in _NOTHING:
        output.line(_NOTHING[result["reason"]])
    if result["degraded"]:
        missing = " and ".join(_PARTS[part] for part in result["degraded"])
        output.warn(f"Searched without {missing}. `qamem status` says why.")


def _render_item(number: int, item: dict[str, Any]) -> None:
    margin = " " * len(f"{number}. ")
    text = " ".join(item["text"].splitlines())
    before, locator, after = text.partition(item["locator"]) if item["locator"] else (text, "", "")
    failed = item["type"] == "failure_pattern"
    output.line(f"{number}. ", before, output.styled(locator, "red" if failed else "cyan"), after)
    for warning in item["warnings"]:
        output.line(margin, output.styled(warning, "yellow"))
    facts = [item["id"], f"score {item['score']:.2f}"]
    if item["contradictionCount"]:
        facts.append(output.count(item["contradictionCount"], "contradiction"))
    if cited := item["evidence"][:2]:
        more = ", …" if item["supportCount"] > len(cited) else ""
        facts.append(f"{output.count(item['supportCount'], 'run')}: {', '.join(cited)}{more}")
    output.line(margin, output.styled("  ".join(facts), "dim"))
    for other in item["also"]:
        output.line(
            margin, output.styled(f"Also {other['id']}: ", "dim"), *other["text"].splitlines()
        )
        for warning in other["warnings"]:
            output.line(margin, output.styled(warning, "yellow"))
    output.line()
