"""The canonical selector of some code must find what Playwright finds with that code."""

import re

from qamem.domain.locators import from_code, from_selector
from qamem.evidence.live.browser import launch_chromium

HTML = r"""
<h2>Say "hi" >> it's a\b/c</h2><h3>急須</h3>
<label>E-mail <input placeholder="you@x" title="Your address"></label>
<img alt="Blue Mug" width=9 height=9><input type=checkbox checked><input type=checkbox>
<ul><li><a href=#>Mug</a><b data-testid="price 1">1</b><li><a href=#>Kettle</a><li hidden>Cup</ul>
<button aria-pressed=true>Save</button><button disabled>Save draft</button>
<iframe srcdoc="<p><a href=#>Inside</a></p><p>Other</p>"></iframe>
"""
CODE = [
    r"""page.get_by_text('"hi" >> it\'s a\\b/c').first""",
    r"""page.get_by_role("heading", name='"hi" >> it\'s a\\b/c', level=2)""",
    r"""page.get_by_text(re.compile(r'"HI" >> it.s a\\b/c', re.I)).last""",
    r"""page.get_by_role("heading", name=re.compile("it's a[\\\\/]b")).nth(0)""",
    'page.get_by_text("急須", exact=True)',
    'page.get_by_label("e-mail").and_(page.get_by_placeholder("you@"))',
    'page.get_by_title("Your address", exact=True).or_(page.get_by_alt_text("mug"))',
    'page.get_by_role("checkbox", checked=False)',
    'page.get_by_role("button", name="Save", exact=True, pressed=True)',
    'page.get_by_role("listitem", include_hidden=True).filter(visible=False)',
    'page.locator("li", has=page.get_by_test_id("price 1"), has_not_text="Kettle")',
    'page.locator("li").filter(has_not=page.locator("b")).filter(visible=True)',
    'page.locator("ul").locator(page.get_by_role("link").or_(page.locator("b"))).nth(1)',
    'page.locator("(//li)[2] >> css=a").locator("..")',
    """page.locator("text=it's").first""",
    'page.frame_locator("iframe").get_by_role("link")',
    'page.frame_locator("iframe").locator("p", has=page.frame_locator("iframe").locator("a"))',
]


def found(locator):
    return locator.evaluate_all("all => all.map(element => element.outerHTML)")


def test_a_canonical_locator_finds_the_same_elements():
    with launch_chromium() as browser:
        page = browser.new_page()
        page.set_content(HTML)
        for code in CODE:
            real = eval(code, {"page": page, "re": re})
            ours = from_code(code)
            assert found(real), code
            assert found(page.locator(from_code(ours.code).selector)) == found(real), code
            assert from_selector(real._impl_obj._selector) == ours, code
