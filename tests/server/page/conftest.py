"""The web page, in headless Chromium."""

import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright
from server.page import nginx
from store.conftest import postgres  # noqa: F401

from hamsift.filter import Filter

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def setup():
    """Tests that are marked `in_each_setup` run on "postgresql behind nginx" too."""
    return "sqlite"


@pytest.fixture
def model(model, setup, request):
    if setup == "sqlite":
        return model
    url = request.getfixturevalue("postgres").new_database()
    with Filter(url, create=True) as copy:
        copy.merge(model)
    return url


@pytest.fixture
def stored(model):
    with Filter(model) as opened:
        yield opened


@pytest.fixture
def visit(browser, serve, setup, program, tmp_path):
    """Starts a server, and opens its page. The page must load nothing from anywhere else."""
    faults = []

    def open_page(*options, token=True, query="", **choices):
        if setup == "sqlite":
            server = serve(*options, **choices)
            home = f"http://{server.addresses['http']}/"
        else:
            server = serve("--require-token", *options, **choices)
            proxy = nginx.proxy(program("nginx"), tmp_path, server.addresses["http"])
            home = cleanup.enter_context(proxy)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.goto(home + query + (f"#token={server.token}" if token else ""))
        page.server, page.home = server, home
        return page

    with contextlib.ExitStack() as cleanup, browser.new_context() as context:
        yield open_page
    assert not faults
