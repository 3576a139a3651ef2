from itertools import groupby

import click

from qamem.cli import output, phrases
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import KINDS, Json

_STATES: dict[str, output.Style] = {"trusted": "green", "broken": "red", "contradicted": "red"}
_MARKS = {
    "failed": "It failed on",
    "missed": "It tried in vain, and went on",
    "replaced": "It replaced",
    "support": "It supports",
    "held": "These held, though it did not pass",
}
_HOLDING = ("stable_locator", "assertion_pattern")
_TESTS_LISTED = 5


@click.command()
@click.argument("asked", metavar="ID")
@click.option("--page", help="For a locator that is used on several pages: which one.")
@json_option
@pass_app
def command(app: App, asked: str, page: str | None) -> None:
    """Tell the life of a locator, a learning or a run.

    ID is a learning's id, a stableId, a run's id, a selector, or a line of JavaScript or Python
    that uses a locator.
    """
    app.show(app.memory.operate("why", id=asked, pageUrl=page), _render)


def _render(result: Json) -> None:
    if result["run"]:
        _run(result["run"])
    for index, life in enumerate(result["lives"]):
        if index:
            output.line()
        _life(life)


def _life(life: Json) -> None:
    subject, standing = life["subject"], life["standing"]
    output.line(
        output.styled(subject["label"], "bold"),
        f" on {subject['pageUrl']}" if subject["pageUrl"] else "",
        output.styled(f"  {phrases.noun(subject)} {subject['id']}", "dim"),
    )
    state = standing and standing["state"]
    state = "flaky" if state == "trusted" and life.get("flaky") else state
    output.line(output.styled(life["verdict"], _STATES.get(state, "yellow")))
    output.line()
    more_tests = len(life["usedBy"]) - _TESTS_LISTED
    phrases.fields(
        {
            "Now": [standing and phrases.counts(subject, standing, standing)],
            "Flaky": [life.get("flaky") if state != "flaky" else None],
            "Projects": [life.get("projects")],
            "Within": [life.get("region")],
            "Shared by": [", ".join(life.get("pages", ()))],
            "Needs a value": [", ".join(life.get("parameters", ()))],
            "Found": [life["finds"]],
            "Last held" if subject["type"] in _HOLDING else "Last seen": [
                life["lastHeld"] and phrases.run(life["lastHeld"])
            ],
            "Trusted": [_spell(spell) for spell in life["reliable"]],
            "In place of": [life["replaces"]],
            "Replaced by": _successors(life, "verified"),
            "Broke since": _successors(life, "broke since"),
            "Failed fixes": _successors(life, "failed"),
            "Tests": [
                *map(phrases.test, life["usedBy"][:_TESTS_LISTED]),
                f"and {more_tests} more" if more_tests > 0 else None,
            ],
        }
    )
    output.line()
    if life["more"]:
        output.line(output.styled("Earlier turns are left out: `qamem diff` has them.", "dim"))
    for event in life["events"]:
        _event(event)


def _event(event: Json) -> None:
    commit, heading = event["cause"]["commit"], KINDS[event["kind"]]
    output.line(
        output.styled(commit["hash"][:8], "yellow"),
        output.styled(f"  {phrases.time(commit['date'])}  ", "dim"),
        output.styled(heading.title, heading.style),
        f"  [{phrases.counts(event['subject'], event['before'], event['after'])}]",
    )
    for cause in phrases.causes(event["cause"]):
        output.line(output.styled(f"          ↳ {cause}", "dim"))


def _spell(spell: Json) -> str:
    since = f"from {phrases.commit(spell['since'])} " if spell["since"] else ""
    if spell["until"] is None:
        return f"{since}until now"
    ending = KINDS[spell["endedBy"]].title.lower()
    return f"{since}until {phrases.commit(spell['until'])}: {ending}"


def _successors(life: Json, outcome: str) -> list[str | None]:
    return [
        f"{each['locator']}  ({each['id']})"
        for each in life["replacedBy"]
        if each["outcome"] == outcome
    ]


def _run(story: Json) -> None:
    output.line(output.styled(phrases.run(story["run"]), "bold"), "\n")
    phrases.fields(
        {
            "Retry": [str(story["attempt"] or "")],
            "Failure": [story["failure"]],
            "Read from": [", ".join(story["sources"])],
            "Stored in": [phrases.commit(story["commit"])],
            "Edited since": story["changedScripts"],
        }
    )
    for mark, bearings in groupby(story["bearings"], key=lambda bearing: bearing["mark"]):
        output.line("\n", _MARKS[mark], ":")
        for bearing in bearings:
            subject, standing = bearing["subject"], bearing["standing"]
            output.line(
                output.styled(f"  {subject['id']:<18}  ", "dim"),
                output.styled(f"{subject['pageUrl']}  " if subject["pageUrl"] else "", "cyan"),
                subject["label"],
                output.styled(f"  [now {phrases.counts(subject, standing, standing)}]", "dim"),
            )
