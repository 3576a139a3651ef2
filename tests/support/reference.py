"""Writes the last section of docs/reference.md from the registry. `make reference` runs it."""

import json
from pathlib import Path

from qamem.daemon import registry
from qamem.daemon.server import shapes

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
_HEADING = "## Tools\n"
_HEAD = """
Every tool is served over MCP, over [HTTP](#python-and-http), as `qamem tool NAME JSON` and by the
Python client. A null argument counts as one left out. Each result also has `"advisory":
"untrusted"`, and a `note` when memory is empty or nothing was written. `make reference` generates
this section.
"""


def reference():
    written, _, _ = PAGE.read_text(encoding="utf-8").partition(_HEADING)
    lines = [written + _HEADING + _HEAD]
    for name, entry in sorted(registry.entries("tool").items()):
        lines += [f"### {name}\n", entry.description + (" It writes.\n" if entry.writes else "\n")]
        schema = shapes.schema(entry.arguments)
        if arguments := schema["properties"]:
            lines += ["| Argument | Type | Default | Meaning |", "| --- | --- | --- | --- |"]
            lines += [_row(key, arguments[key], key in schema["required"]) for key in arguments]
            lines.append("")
        lines.append(f"Result: `{_outline(shapes.schema(entry.result))}`\n")
    return "\n".join(lines)


def _row(name, node, required):
    default = f"`{json.dumps(node['default'])}`" if "default" in node else ""
    cells = [f"`{name}`", _type(node), "required" if required else default]
    return "| " + " | ".join([*cells, node.get("description", "").replace("|", "\\|")]) + " |"


def _type(node):
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if "items" in node:
        return f"list of {_type(node['items'])}"
    if "properties" in node:
        return f"`{_outline(node)}`"
    bounds = (
        f", {node['minimum']} to {node['maximum']}" if {"minimum", "maximum"} <= {*node} else ""
    )
    return node.get("type", "any") + bounds


def _outline(node):
    if "properties" in node:
        inner = {name: _outline(child) for name, child in node["properties"].items()}
        return "{" + ", ".join(f"{k}: {v}" if v else k for k, v in inner.items()) + "}"
    return f"[{_outline(node['items'])}]" if "items" in node else ""


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
