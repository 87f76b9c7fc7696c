"""The lab's page, for tests and benchmarks."""

from selenium.webdriver.support.select import Select

from browser import BrowserPage
from lab_tools import lab


class LabPage(BrowserPage):
    def __init__(self, driver, path):
        super().__init__(driver)
        self.path = path

    def open(self, source, *options, status=0):
        self.result = lab(source, "--html", self.path, *options, status=status)
        self.load(self.path)
        self.wait_until_loaded()
        return self

    def wait_until_loaded(self):
        self.wait_until("document.body.ariaBusy === 'false'")

    def run_to(self, text):
        self.find(".line", text).click()

    def slide_to(self, step):
        self.driver.execute_script(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
            self.find("#slider"), step)

    def choose(self, selector, name):
        Select(self.find(selector)).select_by_visible_text(name)
        self.evaluate("document.activeElement.blur()")
        self.wait_until_loaded()

    def get_step(self):
        return int(self.find("#slider").get_property("value"))

    def get_cells(self, box=".innermost"):
        return dict(zip(self.get_texts(f"{box} .cell .name"),
                        self.get_texts(f"{box} .cell .value")))

    def count_arrows(self, kind):
        return len(self.find_all(f".memory path.{kind}"))
