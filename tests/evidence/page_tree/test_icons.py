import json

import msgspec
import pytest

from qamem.client.capture.rules import PAGE_SCRIPT, RULES
from qamem.domain.pages.tree import ICON, PageView
from qamem.domain.privacy.secrets import Secrets
from qamem.evidence.live.browser import launch_chromium
from tests.support.trees import dom_tree, snapshots_of

DRAWN = {
    "fa-bell": '<i class="nav-icon fa fa-fw fa-2x fa-solid fa-bell" aria-hidden="true"></i> 3',
    "bi-trash": '<i class="bi-eye" hidden></i><i class="bi bi-trash"></i>',
    "icon-x": '<svg><use href="/sprite.svg?v=SECRET#icon-x"></use></svg>',
    "pen": '<svg><use xlink:href="#pen"></use></svg>',
    "gear": '<svg data-icon="gear"></svg>',
    "mdi:home": '<iconify-icon icon="mdi:home"></iconify-icon>',
    "DeleteIcon": '<svg data-testid="DeleteIcon"></svg>',
    "fa-beat fa-pen": '<i class="fa-solid fa-2x fa-beat fa-pen"></i>',
    "icon-holder lucide-x": '<b class="icon-holder"><svg class="lucide-x"><path/></svg></b>',
    "more_vert": '<span class="material-icons" aria-hidden="true">more_vert</span>',
    "icon-cart.3f2a91bc.svg": '<img alt="" src="/SECRET/icon-cart.3f2a91bc.svg?token=SECRET">',
}


def icons_in(tree):
    return [node.attributes[ICON] for node in tree.walk() if ICON in node.attributes]


def test_a_trace_and_a_capture_give_the_same_icons(tmp_path):
    html = "".join(f"<button>{icon}</button>" for icon in DRAWN.values())
    with launch_chromium() as browser:
        context = browser.new_context()
        context.route("**", lambda route: route.fulfill(body=html, content_type="text/html"))
        context.tracing.start(snapshots=True)
        page = context.new_page()
        page.goto("http://127.0.0.1/")
        page.evaluate(f"window.sent = []; {RULES['binding']} = async (text) => sent.push(text); 0")
        page.evaluate(PAGE_SCRIPT)
        reports = page.evaluate("dispatchEvent(new Event('qamem:look')), sent")
        context.tracing.stop(path=tmp_path / "trace.zip")
    snapshots, calls = snapshots_of(tmp_path / "trace.zip")
    traced = snapshots.view(calls[-1]["callId"], "after").tree
    captured = dom_tree(*json.loads(reports[0])["view"]["dom"][2:])
    assert icons_in(traced) == icons_in(captured) == list(DRAWN)
    assert "SECRET" not in reports[0]


@pytest.mark.parametrize(
    "content",
    [
        [["I", {"class": "fa fa-save"}], "Save"],
        [["I", {"class": "icon icon-lg btn-icon"}]],
        [["IMG", {"src": "data:image/svg+xml,<svg>/a.svg"}]],
        [["IMG", {"src": "/people/ada.jpg"}]],
        [["IMG", {"src": "/people/ada.lovelace@example.png"}]],
        [["IMG", {"src": "/uploads/k3j9x2m8q7.png"}]],
        [["IMG", {"src": "/qr/Grande.Motte9.png"}]],
    ],
)
def test_words_photos_and_generated_names_give_no_icon(content):
    assert icons_in(dom_tree(["BUTTON", {}, *content])) == []


@pytest.mark.parametrize(
    "content",
    [
        ["SPAN", {"class": "icon-holder"}, ["svg", {}, ["path", {}]]],
        ["SPAN", {"class": "icon-holder"}, ["I", {"class": "our-pen"}]],
        ["IMG", {"class": "icon-action", "src": "/pen.jpg"}],
        ["I", {"class": "icon-action icon-k3j9x2"}],
        ["svg", {"class": "icon-left"}],
    ],
)
def test_what_may_be_only_a_modifier_gives_no_icon(content):
    assert icons_in(dom_tree(["BUTTON", {}, content])) == []


@pytest.mark.parametrize(
    ("secret", "content"),
    [
        ("Grande_Motte9", ["IMG", {"src": "/Grande_Motte9.png"}]),
        ("la-Grande_Motte9", ["IMG", {"src": "/qr/la-Grande_Motte9.png"}]),
        ("Grande_Motte@2x", ["IMG", {"src": "/qr/Grande_Motte@2x.png"}]),
        ("la-Grande_Motte9", ["I", {"class": "la-Grande_Motte9"}]),
        ("la:Grande_Motte9", ["I", {"data-icon": "la:Grande_Motte9"}]),
        ("la-Grande_Motte9", ["svg", {}, ["use", {"href": "#la-Grande_Motte9"}]]),
        ("Grande_MotteIcon", ["svg", {"data-testid": "Grande_MotteIcon"}]),
    ],
)
def test_a_secret_in_an_icons_name_is_scrubbed(secret, content):
    tree = dom_tree(["BUTTON", {}, content])
    assert icons_in(tree)
    secrets = Secrets()
    secrets.add(secret)
    view = secrets.scrub(PageView(page="/", source="dom", tree=tree))
    assert b"Motte" not in msgspec.json.encode(view)
