"""What stands for data in a locator or an expected value: `getByText('${title}')`."""

import re

PLACEHOLDER = re.compile(r"\$\{(\w{1,60})\}")


def placeholder(name: str) -> str:
    return "${" + name + "}"


def parameters_in(*texts: str | None) -> tuple[str, ...]:
    """The names of the values that a caller must supply, in order."""
    return tuple(dict.fromkeys(name for text in texts for name in PLACEHOLDER.findall(text or "")))
