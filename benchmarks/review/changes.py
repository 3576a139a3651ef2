"""What a change to a page is made of. The seed chooses its words, ids and kind of locator."""

import random
from dataclasses import dataclass

from benchmarks.review.scripts import Line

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


def role(kind: str, name: str) -> str:
    return f"getByRole('{kind}', {{ name: '{name}' }})"


OUT = "<p id=out role=status></p>"
STATUS = "getByRole('status')"
