import click

from qamem.cli import output, phrases
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import Json

_UNDECIDED = ("not_run",)


@click.command()
@click.argument("ref", default="HEAD")
@click.option("--markdown", is_flag=True, help="Print Markdown for a pull request.")
@json_option
@pass_app
def command(app: App, ref: str, markdown: bool) -> None:
    """Say whether edited tests were repaired, or only made green.

    It judges each test whose scripts differ from REF in git, by its runs before and after. REF is
    HEAD unless given. The exit status is 1 unless every test is sound.
    """
    if markdown and app.json:
        raise click.UsageError("Choose one of --markdown and --json.")
    result = app.memory.operate("review_fixes", ref=ref)
    app.show(result, _markdown if markdown else _terminal)
    if not result["sound"]:
        raise SystemExit(1)


def _summary(result: Json) -> str:
    tests = result["tests"]
    if not tests:
        return f"No test's scripts differ from {result['commit'][:7]}."
    judged = f"{output.count(len(tests), 'test')} changed since {result['commit'][:7]}"
    waiting = sum(test["verdict"] == "not_run" for test in tests)
    unsound = sum(not test["sound"] for test in tests) - waiting
    counts = ((unsound, "not sound"), (waiting, "still to be run"))
    return f"{judged}: {', '.join(f'{n} {words}' for n, words in counts if n) or 'all sound'}."


def _verdict(test: Json) -> str:
    return str(test["verdict"]).replace("_", " ")


def _terminal(result: Json) -> None:
    width = max((len(_verdict(test)) for test in result["tests"]), default=0)
    for test in result["tests"]:
        style: output.Style = "yellow" if test["verdict"] in _UNDECIDED else "red"
        verdict = output.styled(f"{_verdict(test):<{width}}  ", "green" if test["sound"] else style)
        output.line(verdict, phrases.test(test))
        output.line(" " * (width + 2), output.styled(" ".join(test["reason"].split()), "dim"))
    output.line("\n" if result["tests"] else "", _summary(result))


def _markdown(result: Json) -> None:
    output.line(f"## Test review\n\n{_summary(result)}")
    if result["tests"]:
        output.line("\n| Verdict | Test | Why |\n| --- | --- | --- |")
    for test in result["tests"]:
        verdict = _verdict(test) if test["sound"] else f"**{_verdict(test)}**"
        name, why = phrases.table_code(phrases.test(test)), phrases.table_code(test["reason"])
        output.line(f"| {verdict} | {name} | {why} |")
