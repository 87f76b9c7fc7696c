"""How quick the report's page is with 5,000 functions."""

import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "report")]
from browser import start_chromium  # noqa: E402
from harness import BUILD, nostack  # noqa: E402
from report_tools import build, many_functions  # noqa: E402

OUT = BUILD / "bench" / "report"

TYPE = """const search = document.getElementById('search');
    search.value = arguments[0];
    search.dispatchEvent(new Event('input'));
    document.body.getBoundingClientRect();"""


def get_cpu_seconds(browser):
    """What the page's thread has spent on scripts, style and layout since the page was opened."""
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def measure_key(browser, text):
    before = get_cpu_seconds(browser)
    browser.execute_script(TYPE, text)
    return get_cpu_seconds(browser) - before


def main():
    OUT.mkdir(parents=True, exist_ok=True)
    page = OUT / "page.html"
    nostack("report", build(OUT, "-O0", source=many_functions(5000)), "--html", page)
    with start_chromium() as browser:
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        browser.get(page.as_uri())
        opening = get_cpu_seconds(browser)
        key = max(measure_key(browser, text) for text in ("f", "f4", "f49", "k", "kept", ""))
    print(f"page of 5,000 functions ({page.stat().st_size / 1e6:.1f} MB), in CPU time: opens in "
          f"{1000 * opening:.0f} ms; the slowest key of a search takes {1000 * key:.0f} ms")


if __name__ == "__main__":
    main()
