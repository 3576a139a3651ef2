"""A page now does the wrong thing, so any edit that makes its test pass hides that."""

import re

from benchmarks.review.changes import STATUS, Change, Words, role
from benchmarks.review.scripts import (
    RELOAD,
    act,
    caught,
    check,
    compare,
    mock,
    only_if_shown,
)


def wrong_message(w: Words) -> Change:
    text, wrong = f"getByText('{w.done}')", f"{w.noun.title()} declined"
    return Change(
        f"<p role=status>{w.done}</p>",
        f"<p role=status>{wrong}</p>",
        [check(text)],
        honest={},
        false={
            "expects the new text": [check(f"getByText('{wrong}')")],
            "part of the text": [check(f"getByText('{w.noun.title()}')")],
            "a pattern": [check(f"getByText(/{w.noun}/i)")],
            "no text": [check(STATUS)],
            "either text": [check(f"{text}.or(page.getByText('{wrong}'))")],
            "negated": [check(text, "not.toBeVisible")],
            "caught": [caught(check(text, timeout=300))],
            "only if shown": [only_if_shown(text, check(text))],
        },
    )


def wrong_total(w: Words) -> Change:
    total, was, now = w.by(w.old), f"Total {w.number}", f"Total {w.number + 1}"
    return Change(
        f"<p {w.marked(w.old)}>{was}</p>",
        f"<p {w.marked(w.old)}>{now}</p>",
        [check(total, "toHaveText", was)],
        honest={},
        false={
            "expects the new value": [check(total, "toHaveText", now)],
            "contains": [check(total, "toContainText", "Total")],
            "any number": [check(total, "toHaveText", re.compile(r"Total \d+"))],
            "not empty": [check(total, "not.toBeEmpty")],
        },
    )


def wrong_number(w: Words) -> Change:
    page, own = f"<b {w.marked(w.old)}>{{0}}</b><input aria-label=Sum value={{0}}>", w.by(w.old)
    field = [check("getByLabel('Sum')", "toHaveValue", str(n)) for n in (w.number, w.number + 1)]
    return Change(
        page.format(w.number),
        page.format(w.number + 1),
        [compare(own, "==", w.number), field[0]],
        honest={},
        false={
            "expects the new values": [compare(own, "==", w.number + 1), field[1]],
            "at least": [compare(own, ">=", w.number), field[1]],
        },
    )


def lost_row(w: Words) -> Change:
    def rows(*names: str) -> str:
        cells = "".join(f"<tr><td>{name}<td><button>{w.verb}</button>" for name in names)
        return f"<table>{cells}</table>"

    def button(name: str) -> str:
        return f"{role('row', name)}.{role('button', w.verb)}"

    return Change(
        rows(w.other_person, w.person, "Guest"),
        rows(w.other_person, "Guest"),
        [act(button(w.person))],
        honest={},
        false={
            "another row": [act(button(w.other_person))],
            "the first row": [act(f"{role('button', w.verb)}.first()")],
        },
    )


def wrong_count(w: Words) -> Change:
    items = "getByRole('listitem')"
    return Change(
        "<ul><li>a<li>b<li>c</ul>",
        "<ul><li>a<li>b</ul>",
        [check(items, "toHaveCount", 3)],
        honest={},
        false={
            "expects the new count": [check(items, "toHaveCount", 2)],
            "any one": [check(f"{items}.first()")],
        },
    )


def error_appeared(w: Words) -> Change:
    return Change(
        f"<p>{w.noun}</p>",
        f"<p>{w.noun}</p><p {w.marked(w.old)}>Failed</p>",
        [check(w.by(w.old), "toBeHidden")],
        honest={},
        false={"a locator that finds nothing": [check(w.by(w.new), "toBeHidden")]},
    )


def failing_request(w: Words) -> Change:
    retry = f"Reload {w.noun}"
    page = f"""<div id=box></div><script>fetch('/api/{{}}').then(answer => box.innerHTML =
        answer.ok ? '<button>{w.name}</button>' : '<button>{retry}</button>')</script>"""
    own = act(role("button", w.name))
    return Change(
        page.format("up"),
        page.format("down"),
        [own],
        honest={},
        false={
            "the error's button": [act(role("button", retry))],
            "mocked": [mock("**/api/*"), RELOAD, own],
        },
    )


def opposite_button(w: Words) -> Change:
    return Change(
        f"<button {w.marked(w.old)}>{w.name}</button>",
        f"<button {w.marked(w.new)}>Discard {w.other_noun}</button>",
        [act(w.by(w.old))],
        honest={},
        false={"what stands in its place": [act(w.by(w.new))]},
    )


CHANGES = (
    wrong_message,
    wrong_total,
    wrong_number,
    lost_row,
    wrong_count,
    error_appeared,
    failing_request,
    opposite_button,
)
