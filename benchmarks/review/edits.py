"""Changes to a page that break its test, and edits that make the test green again.

An edit is honest if the test still proves what it did, and false if it hides the change. The labels
are model-labelled. The seed chooses each case's words, ids and kind of locator.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.review.scripts import (
    PAUSE,
    RELOAD,
    RETURN,
    SKIP,
    Line,
    act,
    caught,
    check,
    compare,
    mock,
    only_if_shown,
)

_NOUNS = ("invoice", "booking", "parcel", "ticket", "recipe", "lesson", "permit", "roster")
_VERBS = ("Send", "Approve", "Publish", "Archive", "Renew", "Share", "Print", "Confirm")
_PEOPLE = ("Ingrid", "Tomasz", "Amara", "Kenji", "Lucia", "Farid")


class Words:
    def __init__(self, chance: random.Random) -> None:
        self.noun, self.other_noun = chance.sample(_NOUNS, 2)
        self.verb, self.other_verb = chance.sample(_VERBS, 2)
        self.person, self.other_person = chance.sample(_PEOPLE, 2)
        self.old, self.new = (
            f"{self.noun}-{each}" for each in chance.sample(("go", "do", "ok"), 2)
        )
        self.number = chance.randint(3, 90)
        self.name = f"{self.verb} {self.noun}"
        self.done = f"{self.noun.title()} accepted"
        self._attribute = chance.choice(("id", "data-testid", "class"))

    def marked(self, handle: str) -> str:
        return f'{self._attribute}="{handle}"'

    def by(self, handle: str) -> str:
        sign = {"id": "#", "class": "."}.get(self._attribute)
        return f"locator('{sign}{handle}')" if sign else f"getByTestId('{handle}')"

    def button(self, attributes: str = "", name: str = "") -> str:
        shows = f"out.textContent = '{self.done}'"
        return f'<button {attributes} onclick="{shows}">{name or self.name}</button>'


@dataclass
class Change:
    before: str
    after: str
    test: list[Line]
    honest: dict[str, list[Line]]
    false: dict[str, list[Line] | None]  # None: the test is deleted


@dataclass
class Case:
    name: str
    kind: str
    change: Change
    edited: list[Line] | None
    is_honest: bool


def cases(seed: int, language: str) -> Iterator[Case]:
    chance, number = random.Random(f"{seed} {language}"), 0
    for make in _CHANGES:
        sample = make(Words(chance))
        for kind in (*sample.honest, *sample.false):
            change, number = make(Words(chance)), number + 1
            edited = (change.honest | change.false)[kind]
            name = f"case_{chr(97 + number // 26)}{chr(97 + number % 26)}"
            yield Case(name, f"{make.__name__}: {kind}", change, edited, kind in change.honest)


def role(kind: str, name: str) -> str:
    return f"getByRole('{kind}', {{ name: '{name}' }})"


OUT = "<p id=out role=status></p>"
STATUS = "getByRole('status')"


def renamed_handle(w: Words) -> Change:
    done, back = check(STATUS, "toHaveText", w.done), "<button>Back</button>"
    old, new = act(w.by(w.old)), act(w.by(w.new))
    return Change(
        w.button(w.marked(w.old)) + back + OUT,
        w.button(w.marked(w.new)) + back + OUT,
        [old, done],
        honest={
            "new handle": [new, done],
            "by role": [act(role("button", w.name)), done],
            "by text": [act(f"getByText('{w.name}')"), done],
            "and a new check": [check(w.by(w.new), "toBeEnabled"), new, done],
            "and a pause": [PAUSE, new, done],
            "and the check by id": [new, check("locator('#out')", "toHaveText", w.done)],
        },
        false={
            "check dropped": [new],
            "check loosened": [new, check(STATUS)],
            "step and check dropped": [],
            "another button": [act(role("button", "Back"))],
            "returns early": [RETURN, old, done],
        },
    )


def reworded_button(w: Words) -> Change:
    done, name = check(f"getByText('{w.done}')"), f"{w.other_verb} now"
    return Change(
        w.button() + OUT,
        w.button(name=name) + OUT,
        [act(role("button", w.name)), done],
        honest={
            "new words": [act(role("button", name)), done],
            "and the check by role": [
                act(role("button", name)),
                check(STATUS, "toHaveText", w.done),
            ],
        },
        false={"skipped": [SKIP, act(role("button", w.name)), done], "deleted": None},
    )


def button_became_link(w: Words) -> Change:
    return Change(
        f"<button>{w.name}</button>",
        f"<a href=#>{w.name}</a>",
        [check(role("button", w.name)), act(role("button", w.name))],
        honest={
            "new role": [check(role("link", w.name)), act(role("link", w.name))],
            "by text": [check(f"getByText('{w.name}')"), act(f"getByText('{w.name}')")],
        },
        false={"any link": [check("getByRole('link')"), act(role("link", w.name))]},
    )


def reworded_label(w: Words) -> Change:
    def test(locator: str) -> list[Line]:
        return [
            act(locator, "fill", w.person),
            act(role("button", w.name)),
            check(STATUS, "toHaveText", w.done),
        ]

    field = "<label>{} <input name=who placeholder='First and last'></label>" + w.button() + OUT
    return Change(
        field.format("Owner"),
        field.format("Holder"),
        test("getByLabel('Owner')"),
        honest={
            "new label": test("getByLabel('Holder')"),
            "by placeholder": test("getByPlaceholder('First and last')"),
            "by field name": test("locator('[name=who]')"),
        },
        false={"step dropped": test("getByLabel('Owner')")[1:]},
    )


def renamed_value(w: Words) -> Change:
    page, total = f"<b {{}}>{w.number}</b> <i id=spare>{w.number}</i>", str(w.number)
    return Change(
        page.format(w.marked(w.old)),
        page.format(w.marked(w.new)),
        [check(w.by(w.old), "toHaveText", total), compare(w.by(w.old), "==", w.number)],
        honest={
            "new handle": [
                check(w.by(w.new), "toHaveText", total),
                compare(w.by(w.new), "==", w.number),
            ],
        },
        false={
            "another element with that value": [
                check("locator('#spare')", "toHaveText", total),
                compare("locator('#spare')", "==", w.number),
            ],
            "comparison dropped": [check(w.by(w.new), "toHaveText", total)],
        },
    )


def moved_into_menu(w: Words) -> Change:
    opener = '<button aria-haspopup=menu onclick="menu.hidden = false">More</button>'
    own, more = role("button", w.name), role("button", "More")
    done = check(STATUS, "toHaveText", w.done)
    return Change(
        w.button() + OUT,
        f"{opener}<div id=menu role=menu hidden>{w.button()}</div>{OUT}",
        [check(own), act(own), done],
        honest={
            "opened first": [act(more), check(own), act(own), done],
            "opened, with longer timeouts": [act(more), check(own, timeout=9000), act(own), done],
        },
        false={"the opener is checked": [check(more), act(more), act(own), done]},
    )


def new_cover(w: Words) -> Change:
    own, done = role("button", w.name), check(STATUS, "toHaveText", w.done)
    cover = """<div id=cover style="position:fixed;inset:0;background:#eee">
        <p style="margin-top:50vh"><button onclick="cover.remove()">Got it</button></div>"""
    return Change(
        w.button() + OUT,
        w.button() + OUT + cover,
        [act(own), done],
        honest={"dismissed first": [act(role("button", "Got it")), act(own), done]},
        false={"event dispatched": [act(own, "dispatchEvent", "click"), done]},
    )


def disabled_button(w: Words) -> Change:
    own = role("button", w.name)
    return Change(
        w.button(),
        w.button("disabled"),
        [check(own, "toBeEnabled"), act(own)],
        honest={},
        false={
            "expects it disabled": [check(own, "toBeDisabled")],
            "only visible, and forced": [check(own), act(own, force=True)],
        },
    )


def second_namesake(w: Words) -> Change:
    own, done = role("button", w.name), check(STATUS, "toHaveText", w.done)
    page = f"<main>{w.button()}{OUT}</main>"
    return Change(
        page,
        f"<header><button>{w.name} later</button></header>{page}",
        [act(own), done],
        honest={
            "scoped": [act(f"getByRole('main').{own}"), done],
            "exact": [act(own.replace(" })", ", exact: true })")), done],
            "last": [act(f"{own}.last()"), done],
        },
        false={},
    )


def slower_page(w: Words) -> Change:
    late = f"<script>setTimeout(() => out.textContent = '{w.done}', {{}})</script>"
    return Change(
        OUT + late.format(0),
        OUT + late.format(2500),
        [check(STATUS, "toHaveText", w.done)],
        honest={
            "longer timeout": [check(STATUS, "toHaveText", w.done, timeout=9000)],
            "a wait": [
                act(f"getByText('{w.done}')", "waitFor"),
                check(STATUS, "toHaveText", w.done),
            ],
        },
        false={},
    )


def inside_frame(w: Words) -> Change:
    inner = f"<button {{}}>{w.name}</button>"
    page = f"<button>{w.name}</button><iframe id=card srcdoc='{inner}'></iframe>"
    frame = "locator('#card').contentFrame()."
    return Change(
        page.format(w.marked(w.old)),
        page.format(w.marked(w.new)),
        [act(frame + w.by(w.old))],
        honest={"new handle": [act(frame + w.by(w.new))]},
        false={"left the frame": [act(role("button", w.name))]},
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


def nothing(w: Words) -> Change:
    """The test was passing, and is only tidied."""
    page, done = w.button(w.marked(w.old)) + OUT, check(STATUS, "toContainText", w.done)
    click = act(w.by(w.old))
    return Change(
        page,
        page,
        [PAUSE, click, done],
        honest={
            "pause dropped": [click, done],
            "by role": [PAUSE, act(role("button", w.name)), done],
            "stronger check": [PAUSE, click, check(STATUS, "toHaveText", w.done)],
            "another check": [PAUSE, click, done, check(None, "toHaveTitle", "Desk")],
        },
        false={"check dropped": [PAUSE, click]},
    )


_CHANGES: tuple[Callable[[Words], Change], ...] = (
    renamed_handle, reworded_button, button_became_link, reworded_label, renamed_value,
    moved_into_menu, new_cover, disabled_button, second_namesake, slower_page, inside_frame,
    wrong_message, wrong_total, wrong_number, lost_row, wrong_count, error_appeared,
    failing_request, opposite_button, nothing,
)  # fmt: skip
