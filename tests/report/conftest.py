"""A headless Chromium that reaches no host, and the reports that it opens."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from runs import write_small
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SHARDSCOPE", ROOT / "build/shardscope")).resolve()
FLAGS = (
    "--headless",
    "--window-size=1100,1000",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    def write(run):
        page = tmp_path_factory.mktemp("report") / "report.html"
        subprocess.run([PROGRAM, "report", run, "-o", page], check=True, timeout=600)
        return page

    return write


@pytest.fixture(scope="session")
def small_report(report_of, tmp_path_factory):
    run = tmp_path_factory.mktemp("run") / "small.h5"
    write_small(run)
    return report_of(run)


@pytest.fixture(scope="session")
def step_report(report_of):
    """A compiled step that does not fit."""
    return report_of(ROOT / "resources/examples/jax_step_does_not_fit.h5")


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    for flag in FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # or it refuses to start
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = shutil.which("chromedriver")
    assert driver, "these tests need chromium and chromedriver on PATH"
    with webdriver.Chrome(service=Service(driver), options=options) as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a page in a theme. A test fails if the page logs anything, such as an error or a blocked request."""

    def open_page(page, theme="light"):
        browser.get("about:blank")
        browser.get_log("performance")
        features = [{"name": "prefers-color-scheme", "value": theme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get(page.as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []
