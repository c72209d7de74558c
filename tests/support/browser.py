"""The system's Chromium and Firefox under Playwright, and axe-core."""

import shutil
import subprocess
from contextlib import contextmanager

import platformdirs
import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

AXE_VERSION = "4.14.1"
AXE_CACHE = platformdirs.user_cache_path("engram-tests") / f"axe-core-{AXE_VERSION}"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}
FLAGS = ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def firefox():
    """Through WebDriver BiDi. Playwright 1.65 sends a command that Firefox ESR 153 refuses, hence the older pin."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    with sync_playwright() as playwright:
        quiet = {"media.autoplay.default": 0, "ui.prefersReducedMotion": 1}
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=quiet)
        try:
            yield browser
        finally:
            browser.close()


def axe_source():
    """The pinned release, fetched from npm once."""
    AXE_CACHE.mkdir(parents=True, exist_ok=True)
    script = AXE_CACHE / "node_modules/axe-core/axe.min.js"
    with FileLock(AXE_CACHE / "lock"):
        if not script.exists():
            if not shutil.which("npm"):
                pytest.skip("npm is needed to fetch axe-core")
            install = ["npm", "install", "--prefix", AXE_CACHE, "--ignore-scripts", "--no-audit", "--no-fund"]
            done = subprocess.run([*install, f"axe-core@{AXE_VERSION}"], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    return script.read_text(encoding="utf-8")


def set_hidden(page, hidden):
    """A headless tab is always in view, so the page is told what a browser would tell it."""
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )
