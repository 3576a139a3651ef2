"""A page changes how it is built, or how it is reached, and that breaks its test."""

from benchmarks.review.changes import OUT, STATUS, Change, Words, role
from benchmarks.review.scripts import (
    PAUSE,
    RETURN,
    SKIP,
    Line,
    act,
    check,
    compare,
)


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


CHANGES = (
    renamed_handle,
    reworded_button,
    button_became_link,
    reworded_label,
    renamed_value,
    moved_into_menu,
    new_cover,
    disabled_button,
    second_namesake,
    slower_page,
    inside_frame,
)
