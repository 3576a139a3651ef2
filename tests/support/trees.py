"""Page trees for tests: from a trace archive, from markup written as lists, or from YAML."""

import json
import textwrap
import zipfile

from qamem.domain.pages.layout import Layout
from qamem.evidence.page_tree import Snapshots, read_role_yaml


def snapshots_of(trace, skip=()):
    """A trace's snapshots, without events of the types in `skip`, and the browser's calls."""
    with zipfile.ZipFile(trace) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    snapshots, calls = Snapshots(entries.get), []
    for name, content in entries.items():
        if name.endswith((".trace", ".network")) and name != "test.trace":
            for event in map(json.loads, content.splitlines()):
                if event["type"] not in skip:
                    snapshots.add(event)
                if event["type"] == "before":
                    calls.append(event)
    return snapshots, calls


def frame_event(html, call="call", phase="action", frame="main", url="http://app.test/"):
    snapshot = {"callId": call, "phase": phase, "frameId": frame, "frameUrl": url, "html": html}
    return {"type": "frame-snapshot", "snapshot": {**snapshot, "isMainFrame": frame == "main"}}


def page(*body):
    return ["HTML", {}, ["BODY", {}, *body]]


def dom_snapshots(*body):
    snapshots = Snapshots({}.get)
    snapshots.add(frame_event(page(*body)))
    return snapshots


def dom_tree(*body):
    return dom_snapshots(*body).view("call", "action").tree


def role_tree(yaml):
    return read_role_yaml(textwrap.dedent(yaml), "http://app.test/").tree


def element_in(tree, name, nth=0):
    layout = Layout(tree)
    named = [p for p in layout.places if p.words == name and p.node.role != "text"]
    return layout.element(named[nth])


def roles_and_names(tree):
    """In document order, without what is inside frames, which a trace's role tree lacks."""
    places = (place for place in Layout(tree).places if place.frame is None)
    return [(p.node.role, p.node.name) for p in places if p.node.role not in ("", "text")]
