"""Opening a report in Chromium."""

from contextlib import contextmanager
from pathlib import Path

MARKUP = "<img src=x onerror=\"document.title='run'\"><!--</script>"


@contextmanager
def opened(browser, path, **options):
    """The page, which must log no error, request nothing and fit its window."""
    url, troubles, page = Path(path).resolve().as_uri(), [], browser.new_page(**options)
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: request.url != url and troubles.append(request.url))
    page.goto(url)
    page.wait_for_selector("body[data-ready]")
    yield page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("img").count() == 0
    assert troubles == []
    assert Path(path).stat().st_size < 300_000
    page.close()
