"""Replies in the form that Playwright's browser tools give them, for a small made-up shop."""

SITE = "http://localhost:3000"
PAY = "getByRole('button', { name: 'Pay' })"
CART = """- main [ref=e1]:
  - heading "Cart" [level=1] [ref=e2]
  - paragraph [ref=e3]: Deliver to Wilhelmina Quist
  - textbox "Voucher" [ref=e4]
  - button "Pay" [ref=e5]
  - table [ref=e6]:
    - row [ref=e7]:
      - cell [ref=e8]:
        - link "Zebulon Marsh" [ref=e9]
    - row [ref=e10]:
      - cell [ref=e11]:
        - link "Odalys Finch" [ref=e12]"""


def reply(code=None, path=None, snapshot=None, site=SITE):
    parts = [f"### Ran Playwright code\n```js\nawait {code};\n```"] if code else []
    parts += [f"### Page\n- Page URL: {site}{path}\n- Page Title: Shop"] if path else []
    parts += [f"### Snapshot\n```yaml\n{snapshot}\n```"] if snapshot else []
    return "\n".join(parts)


def navigate(path, snapshot=CART, site=SITE):
    text = reply(f"page.goto('{site}{path}')", path, snapshot, site)
    return {"tool": "browser_navigate", "arguments": {"url": site + path}, "text": text}


def click(locator, path, snapshot=None, **arguments):
    text = reply(f"page.{locator}.click()", path, snapshot)
    return {"tool": "browser_click", "arguments": {"target": locator, **arguments}, "text": text}


def type_into(locator, text, **arguments):
    said = reply(f"page.{locator}.fill({text!r})")
    arguments = {"target": locator, "text": text, **arguments}
    return {"tool": "browser_type", "arguments": arguments, "text": said}


def miss(locator):
    text = f'### Error\nError: "{locator}" does not match any elements.'
    return {"tool": "browser_click", "arguments": {"target": locator}, "text": text, "failed": True}


def look(path, snapshot=CART):
    return {"tool": "browser_snapshot", "text": reply(None, path, snapshot)}
