"""Real browsers, for the tests and benchmarks of pages. Screenshots go to build/screenshots."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.options import ArgOptions
from selenium.webdriver.support.wait import WebDriverWait

from harness import BUILD

BROWSERS = ["chromium", "firefox"]
TIMEOUT_SECONDS = 60
FIREFOX_PREFERENCES = """
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("toolkit.legacyUserProfileCustomizations.stylesheets", true);
"""


@contextmanager
def start_chromium():
    options = webdriver.ChromeOptions()
    for option in ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage",
                   "--disable-background-networking"] + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(option)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Marionette:
    """Sends Selenium's commands in Firefox's own protocol, since Debian has no geckodriver."""

    RENAMED = {"get": "Navigate", "w3cExecuteScript": "ExecuteScript", "actions": "PerformActions",
               "clickElement": "ElementClick", "sendKeysToElement": "ElementSendKeys",
               "clearElement": "ElementClear", "screenshot": "TakeScreenshot",
               "findChildElements": "FindElements"}

    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.read_message()

    def read_message(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        name = self.RENAMED.get(command, command[0].upper() + command[1:])
        extra = {"screenshot": {"full": False},
                 "findChildElements": {"element": parameters.get("id")}}.get(command, {})
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters | extra]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.read_message()
        assert error is None, error
        return result if isinstance(result, dict) and "value" in result else {"value": result}


@contextmanager
def start_firefox():
    with tempfile.TemporaryDirectory() as directory:
        profile, port_file = Path(directory), Path(directory, "MarionetteActivePort")
        (profile / "user.js").write_text(FIREFOX_PREFERENCES)
        # Without this, the window cannot be as narrow as a phone.
        (profile / "chrome").mkdir()
        (profile / "chrome" / "userChrome.css").write_text(
            ":root { min-width: 0 !important; } #navigator-toolbox { display: none !important; }")
        with subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", profile],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                port = WebDriverWait(port_file, TIMEOUT_SECONDS, 0.1).until(
                    lambda file: file.exists() and file.read_text())
                with socket.create_connection(("127.0.0.1", int(port))) as connection:
                    yield webdriver.Remote(Marionette(connection), options=ArgOptions())
            finally:
                process.terminate()


def start_browser(name):
    return start_chromium() if name == "chromium" else start_firefox()


class BrowserPage:
    """A page of nostack's, as its user sees it."""

    def __init__(self, driver):
        self.driver = driver
        self.resize(1280, 720)

    def resize(self, width, height):
        if self.driver.name == "firefox":
            self.driver.set_window_size(width, height)
        else:
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.wait_until(f"innerWidth === {width} && innerHeight === {height}")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_until(self, expression):
        WebDriverWait(self, TIMEOUT_SECONDS, 0.02).until(lambda page: page.evaluate(expression))

    def load(self, path):
        self.check_errors()
        self.driver.get(path.as_uri())
        self.driver.execute_script(
            "for (const type of ['error', 'unhandledrejection']) addEventListener(type, (event) =>"
            " document.body.dataset.error = event.message ?? event.reason)")

    def check_errors(self):
        assert self.evaluate("document.body.dataset.error") is None
        if self.driver.name != "firefox":
            assert self.driver.get_log("browser") == []

    def find(self, selector, text=""):
        """The first element that matches `selector` and contains `text`."""
        matches = [text in each for each in self.get_texts(selector)]
        return self.find_all(selector)[matches.index(True)]

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def get_texts(self, selector):
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())", selector)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def is_in_view(self, element):
        """Whether the element's centre is on the screen, and neither clipped nor covered."""
        return self.evaluate("""(({x, y, width, height}) => arguments[0].contains(
            document.elementFromPoint(x + width / 2, y + height / 2)))(
            arguments[0].getBoundingClientRect())""", element)

    def list_layout_faults(self, selector):
        """The elements whose text overflows them, or has a line break inside a word."""
        assert self.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self.evaluate(r"""[...document.querySelectorAll(arguments[0])].filter((element) => {
            const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (walker.nextNode())
                for (const word of walker.currentNode.data.matchAll(/[\w.:]+/g)) {
                    const range = new Range();
                    range.setStart(walker.currentNode, word.index);
                    range.setEnd(walker.currentNode, word.index + word[0].length);
                    if (range.getClientRects().length > 1)
                        return true;
                }
            return element.scrollWidth > element.clientWidth + 1;
        }).map((element) => element.textContent)""", selector)

    def save_screenshot(self, name):
        (BUILD / "screenshots").mkdir(exist_ok=True)
        self.driver.save_screenshot(str(BUILD / "screenshots" / f"{name}-{self.driver.name}.png"))
