"""The report, in a real browser."""

import base64
import os
import re
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from graphshape.datasets import bank_ledger, payment_network
from graphshape.workflow.classify import classify_nodes
from graphshape.workflow.scan import scan_files

SCRIPT = "<script>document.title='run'</script>"
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, network = tmp_path_factory.mktemp("report"), payment_network(200)
    mules = network.roles.index[network.roles == "mule"]
    endings = [SCRIPT, "$x^$", "\x1b[31m", '"><img src=x>'] * len(mules)
    names = {
        name: f"={number}{end}"
        for number, (name, end) in enumerate(zip(mules, endings, strict=False))
    }
    network.payments.replace(names).to_csv(folder / "edges.csv", index=False)
    roles = network.roles.replace({"mule": SCRIPT, "merchant": "$x^$", "employer": "=1+1"})
    table = network.accounts.rename(columns={"months_open": "<b>age</b>"}).assign(role=roles[::2])
    table.rename(names).to_csv(folder / "nodes.csv")
    classify_nodes(folder / "edges.csv", folder / "nodes.csv", "role", folder, wanted=SCRIPT)
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed; set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@contextmanager
def opened(browser, path):
    """The page, offline. It must log nothing, and ask for nothing but itself."""
    page, troubles = browser.new_page(offline=True), []
    page.on("console", troubles.append)
    page.on("pageerror", troubles.append)
    page.on("request", lambda sent: sent.url == path.as_uri() or troubles.append(sent.url))
    page.goto(path.as_uri())
    yield page
    assert [str(trouble) for trouble in troubles if not str(trouble).startswith("data:")] == []


@pytest.fixture
def page(browser, report):
    with opened(browser, report) as page:
        yield page


def test_pictures_keep_users_text_as_text(report):
    pictures = re.findall(r"base64,([^\"]+)", report.read_text("utf-8"))
    roots = [ElementTree.fromstring(base64.b64decode(picture)) for picture in pictures]
    texts = {text for root in roots for text in root.itertext()}
    assert {"$x^$", "=1+1"} <= texts
    assert not any(node.tag.endswith("script") for root in roots for node in root.iter())


def test_the_page_starts_with_its_verdict_and_runs_no_users_text(page):
    assert page.title() == "graphshape report"
    assert page.locator("#verdict p").count() == 3
    assert SCRIPT in page.locator("#cases").inner_text()
    assert page.locator("script, b, #cases img").count() == 1
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 11


def test_cases_sort_and_search(page):
    ranks = page.locator("#cases tbody tr:visible td:first-child")
    assert ranks.all_inner_texts() == [str(rank) for rank in range(1, 51)]
    page.get_by_role("button", name="Rank").dblclick()
    assert ranks.all_inner_texts()[:2] == ["50", "49"]
    wanted = page.locator("#cases .id", has_text="A000").first.inner_text()[:7]
    page.fill("#search", wanted.lower())
    assert ranks.count() == 1


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_spills_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.fixture(scope="module")
def case_file(tmp_path_factory):
    folder, ledger = tmp_path_factory.mktemp("scan"), bank_ledger(400, prevalence=0.15)
    member = ledger.rings["account"].mode()[0]
    ledger.transfers.replace({member: SCRIPT}).to_csv(folder / "edges.csv", index=False)
    return folder / "report.html", scan_files(folder / "edges.csv", folder, top=30)


def test_the_case_file_shows_each_ring_and_can_be_searched_and_sorted(browser, case_file):
    (path, result), rings = case_file, "#rings > tbody:visible"
    with opened(browser, path) as page:
        first, ring = page.locator(rings).first, result.rings.iloc[0]
        assert page.locator(rings).count() == 30 and page.locator("script").count() == 1
        assert first.locator(".drawing circle").count() == ring["accounts"]
        assert first.locator(".members tr").count() == ring["accounts"] + 1
        assert first.locator(".transfers tr").count() == ring["transfers"] + 1
        assert first.locator(".timeline").is_visible() and " EUR" in first.inner_text()

        page.get_by_role("button", name="Amount").dblclick()
        largest = result.rings.nlargest(1, "amount")["graph"].item()
        assert page.locator(rings).first.get_attribute("id") == f"group-{largest}"
        page.fill("#search", SCRIPT)
        assert page.locator(rings).count() == (result.members["id"] == SCRIPT).sum() > 0
        assert page.locator("#accounts tbody:visible").count() == 1
        assert page.title() == "graphshape case file"
        page.set_viewport_size({"width": 360, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
