import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from groundkit_core import Indexer
from groundkit_core.metrics.views import Metrics
from groundkit_core.service.inspector.rendering import report, url
from tests.fake_openai import FakeOpenAI
from tests.service.inspected import INSPECTED, MARKUP, SCRIPT
from tests.service.running import SECRETS, Site
from tests.writing import note, notes, write

pytestmark = pytest.mark.server
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its second run brings only broken files, which raises an alarm."""
    with FakeOpenAI() as api:
        with pytest.MonkeyPatch.context() as patch:
            site = Site(tmp_path_factory.mktemp("site"), api)
            site.ingest(patch, INSPECTED["files"] | notes(15), INSPECTED["settings"])
            write(site.folder / "docs", {f"<b>cut-{number}.pdf": b"%%PDF-1.7 cut %d" % number for number in range(9)})
            Indexer(site.folder / ".groundkit").sync()
        yield site
        api.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip)("chromium is missing")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser, server):
    with browser.new_context(base_url=f"{server.url}/inspector/") as context:
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(f"{server.url}/inspector/documents?status=held")
        page.get_by_label("Token").fill(SECRETS["admin"])
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="finance/walrus.md")).to_be_visible()
        assert (page.url.endswith("documents?status=held"), page.evaluate("document.cookie")) == (True, "")
        page.close()
        yield context


@pytest.fixture
def page(context, server):
    """Fails a test in which a script of a document ran, the policy refused something, or another server was asked."""
    page, faults = context.new_page(), []
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "404" in message.text or faults.append(message.text))
    page.on("request", lambda request: request.url.startswith((server.url, "file:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def done(page):
    expect(page.get_by_role("status")).to_contain_text("Done")


def test_a_hit_opens_its_page_with_its_boxes_chosen_by_keyboard_alone(page, server):
    page.goto(server.url)
    page.keyboard.press("/")
    page.keyboard.type("okapi\n")
    page.get_by_role("link", name="hr/log.pdf, p. 3").first.press("Enter")
    expect(page.locator("article.chosen mark")).to_have_text("okapi")
    expect(page.locator("svg .region.chosen.excellent")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".unserved")).to_contain_text("Page 2 is not searchable")
    expect(page.locator(".unserved")).to_contain_text("pages under 0.5 are held")


@pytest.mark.parametrize("path", ["hr/log.pdf", "turned.pdf"])
def test_boxes_lie_on_the_ink(page, path):
    page.goto(url("document", source="docs", path=path))
    picture = page.locator(".sheet img")
    frame = picture.bounding_box()
    drawn = Image.open(io.BytesIO(page.request.get(picture.get_attribute("src")).body()))
    ink = np.array(drawn.convert("L").resize((round(frame["width"]), round(frame["height"])))) < 200
    covered = np.zeros_like(ink)
    for box in (rect.bounding_box() for rect in page.locator(".region > rect").all()):
        left, top = round(box["x"] - frame["x"]), round(box["y"] - frame["y"])
        covered[top : top + round(box["height"]), left : left + round(box["width"])] = True
    assert covered[ink].mean() > 0.98
    assert covered.mean() < 0.1


def test_names_and_text_stay_text_and_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for address, shown in {
        "./": "<b>cut-",
        "documents": MARKUP,
        "quarantine": "<b>cut-0.pdf",
        "review": "finance/otter.md",
        url("search", q=SCRIPT): SCRIPT,
        url("document", source="docs", path=MARKUP): SCRIPT,
        url("document", source="docs", path="finance/otter.md"): "alert(2)",
        url("case", containing="otter"): "alert(2)",
    }.items():
        page.goto(address)
        assert shown in page.locator("main").text_content()
        assert page.locator("main script, main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_the_report_opens_from_a_file_with_its_style(page, site, tmp_path):
    (file := tmp_path / "report.html").write_text(report(site.folder / ".groundkit"), encoding="utf-8")
    page.emulate_media(color_scheme="dark")
    page.goto(file.as_uri())
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    expect(page.locator(".trend.failed b")).to_have_text("100%")
    expect(page.locator(".alarm")).to_be_visible()


def test_an_alarm_leads_to_the_quarantine_and_can_be_closed(page, site):
    page.goto("./")
    page.get_by_role("link", name="See the documents").click()
    write(site.folder / "docs", {"<b>cut-0.pdf": INSPECTED["files"]["harbour.pdf"]})
    page.get_by_label("<b>cut-0.pdf").check()
    press(page, "Try the ticked again")
    done(page)
    expect(page.get_by_role("button", name="Try all 9 again")).to_be_visible()
    page.goto("./")
    press(page, "Dismiss")
    expect(page.locator(".alarm")).to_have_count(0)
    (alarm,) = Metrics(site.folder / ".groundkit").alarms(closed=True)
    assert (bool(alarm.dismissed), alarm.accepted) == (True, None)


def test_a_correction_becomes_searchable_and_can_be_undone(page, admin):
    page.goto(url("document", source="docs", path="hr/log.pdf", page=2))
    page.get_by_role("link", name="Review it").click()
    page.locator("textarea").fill("## Cargo\n\nForty barrels of paraffin were landed on the quay.")
    press(page, "Save correction")
    done(page)
    assert admin.found("paraffin") == {"hr/log.pdf"}
    press(page, "Undo the last decision")
    expect(page.get_by_role("heading", name="No decisions")).to_be_visible()
    done(page)
    assert admin.found("paraffin") == set()


def test_deciding_on_all_reaches_only_what_the_filter_shows(page, admin):
    page.goto(url("review", cause="held", containing="finance/"))
    press(page, "Decide on all 3…")
    press(page, "Accept all")
    expect(page.get_by_role("heading", name="Nothing here is waiting")).to_be_visible()
    done(page)
    assert admin.found("walrus") == {"finance/walrus.md"}
    assert [each["source"] for each in admin.get("/documents?status=partial").json()["documents"]] == ["hr/log.pdf"]


def test_a_file_that_changed_has_no_picture_until_a_sync(page, site):
    write(site.folder / "docs", {"turned.pdf": INSPECTED["files"]["harbour.pdf"], "new.md": note("Wombat")})
    page.goto(url("document", source="docs", path="turned.pdf"))
    expect(page.get_by_text("This page cannot be drawn")).to_be_visible()
    page.goto("./")
    press(page, "Sync now")
    expect(page.get_by_role("status")).to_contain_text("2 documents indexed")
    page.goto(url("document", source="docs", path="turned.pdf"))
    assert page.locator(".sheet img").evaluate("image => image.naturalWidth") > 1000
