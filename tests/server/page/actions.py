"""What a person does on the page."""

import pytest

MARKUP = '<img src="/x" onerror="document.title=1"><script>document.title=1</script><b>prize</b>'

in_each_setup = pytest.mark.parametrize("setup", ["sqlite", "postgresql behind nginx"])


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def check(page, message):
    page.get_by_label("Message", exact=True).fill(message)
    press(page, "Check")


def drop(page, files):
    """`files` maps names to bytes."""
    make = """files => {
        const dropped = new DataTransfer();
        for (const [name, bytes] of files)
            dropped.items.add(new File([new Uint8Array(bytes)], name));
        return dropped;
    }"""
    page.locator("#check").wait_for()
    dropped = page.evaluate_handle(make, [[name, list(data)] for name, data in files.items()])
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth == innerWidth")
