"""The console in a browser, as a user finds things in it: by their labels."""

import re

from harness import eventually

OUTAGE = re.compile(r"net::ERR_|status of 50[23]|NetworkError")


def launch(kind, scheme="light"):
    """Debian's build of a browser. Firefox takes its colour scheme only from its settings.

    Drawing takes most of a browser's time here, so Chromium emulates no GPU, and Firefox
    draws fewer frames.
    """
    if kind.name == "chromium":
        return kind.launch(executable_path="/usr/bin/chromium", args=["--disable-gpu"])
    settings = {
        "layout.css.prefers-color-scheme.content-override": int(scheme == "light"),
        "layout.frame_rate": 20,
    }
    return kind.launch(
        channel="moz-firefox", executable_path="/usr/bin/firefox-esr", firefox_user_prefs=settings
    )


class Console:
    def __init__(self, browser, url, place, width=1200, scheme="light"):
        self.url = url
        self.errors = []
        self.own = launch(browser.browser_type, scheme) if scheme != "light" else None
        self.context = (self.own or browser).new_context(
            viewport={"width": width, "height": 900}, color_scheme=scheme
        )
        self.context.set_default_timeout(10_000)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", lambda dialog: self.errors.append(f"dialog: {dialog.message}"))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.goto(f"{url}/#{place}")
        eventually(lambda: self.texts("h1"))

    def close(self):
        (self.own or self.context).close()

    def go(self, place):
        self.page.evaluate("document.querySelector('h1').remove()")
        self.page.evaluate("place => location.hash = place", place)
        eventually(lambda: self.texts("h1"))

    def forgive_outage(self):
        """A browser itself logs each request that finds no server."""
        self.errors[:] = [error for error in self.errors if not OUTAGE.search(error)]

    def texts(self, selector):
        script = """selector => [...document.querySelectorAll(selector)]
          .filter(each => each.checkVisibility()).map(each => each.textContent.trim())"""
        return self.page.evaluate(script, selector)

    def shows(self, selector, wanted):
        """Waits for exactly these texts, or for one that matches this pattern."""

        def is_shown():
            texts = self.texts(selector)
            if isinstance(wanted, list):
                return texts == wanted
            return any(re.search(wanted, text, re.DOTALL) for text in texts)

        try:
            eventually(is_shown)
        except AssertionError:
            raise AssertionError(f"{selector}: {self.texts(selector)}, not {wanted}") from None

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        controls = self.page.locator("input, textarea, select")
        return self.page.get_by_label(label, exact=True).and_(controls)

    def choose(self, label, value):
        self.page.get_by_role("combobox", name=label).select_option(value)

    def tab_to(self, name):
        """Presses Tab until the control with that text or label has the focus."""
        script = """() => {
          const at = document.activeElement;
          return at.getAttribute("aria-label") ?? at.labels?.[0]?.firstChild.textContent
            ?? at.textContent.trim();
        }"""
        for _ in range(200):
            if self.page.evaluate(script) == name:
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")


def card(title):
    return f'section[aria-label="{title}"]'


def lane(number, kind="value"):
    """The marbles of a stage, of which the source is 0."""
    return f".board > :nth-child({number + 1}) .marble.{kind}"
