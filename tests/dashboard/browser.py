"""Headless Chromium, which can reach nothing but loopback, and ways to read a page as people do."""

import contextlib
import os
import re
from pathlib import Path

from harness import wait_until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = [
    "--headless=new",
    "--no-sandbox",  # It has none for root.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
]

READ_TABLE = """
    const texts = (row) => [...row.cells].map((cell) => cell.textContent);
    const [head, ...rows] = [...document.querySelectorAll(arguments[0] + " tr")].map(texts);
    return rows.map((row) => Object.fromEntries(row.map((text, i) => [head[i], text])));"""

READ_CHART = """
    const canvas = document.querySelector(`canvas[aria-label="${arguments[0]}"]`);
    return canvas && Chart.getChart(canvas).data.datasets.map((set) => [set.label, set.data]);"""


def seconds(text):
    """From "3m 20s" or "12.5 ms"."""
    units = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600}
    parts = re.findall(r"([\d.]+) ?(ms|[smh])", text)
    assert parts, text
    return sum(float(amount) * units[unit] for amount, unit in parts)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.run = self.driver.execute_script
        self.resize(1280, 900)

    def close(self):
        self.driver.quit()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, url):
        self.driver.get(url)
        self.settle()

    def settle(self):
        """Waits until what the address names has been drawn."""
        script = "return document.querySelector('main')?.dataset.shows === location.hash"
        wait_until(lambda: self.run(script), f"{self.driver.current_url} to be drawn")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, text):
        self.driver.find_element(By.LINK_TEXT, text).click()
        self.settle()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def tile(self, label):
        return self.text(f'.tile[aria-label="{label}"] strong')

    def table(self, card):
        """The rows of a card's table, as dictionaries by heading."""
        return self.run(READ_TABLE, f'.card[aria-label="{card}"]')

    def chart(self, title):
        """The data that Chart.js holds, by the series' labels."""
        return dict(self.run(READ_CHART, title) or [])

    def shows(self, read, expected):
        """Waits for the page to update itself."""
        with contextlib.suppress(AssertionError):
            wait_until(lambda: read() == expected, timeout_s=30)
            return
        assert read() == expected

    def complaints(self):
        """Script errors, failed requests and breaches of the policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.driver.save_screenshot(str(Path(folder) / f"{name}.png"))
