"""The page, in headless Chromium."""

import shutil

import pytest

from opconform.reports.files import write

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

SCRIPT = b"print('</script><b>reproduced</b>')\n"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page logs anything, throws, or asks for any other file."""
    context = browser.new_context(offline=True)
    page = context.new_page()
    address = (tmp_path / "index.html").as_uri()
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))

    def open_report(results, fragment=""):
        write(results, tmp_path, {"failures/sum #1.py": SCRIPT, "failures/sum.npz": b"case"})
        page.goto(address + fragment)
        return page

    yield open_report
    context.close()
    assert trouble == []


@pytest.fixture
def sample(make):
    new = make.failure(case="failures/sum.npz", script="failures/sum #1.py")
    known = make.failure(
        "nan", known=True, message="Expected NaN.", reason="Drops it.", url="https://example.org/1"
    )
    return make.results(
        make.row("exp", family="elementwise", worst=0.25, curve=[(-3, 0.1), (5, 0.25)]),
        make.row("exp", family="elementwise", backend="other", worst=0.5, curve=[(0, 0.5)], native=False),
        make.row("max", known, family="reduction", dtype="float16"),
        make.row("sum", new, family="reduction", untested=["keepdims"], declined=3),
        make.row("sum", family="reduction", dtype="float64"),
        make.row("sum", family="reduction", dtype="int8", status="unsupported"),
        make.row("sum", family="reduction", backend="other", status="not_run", reason="no device"),
        seed=41,
        command="opconform run --seed 41",
        versions={"mine": "1.2"},
        devices={"mine/x86_cpu": "A processor"},
    )


def operators(page):
    return page.locator("#matrix .operator th")


def test_the_heading_says_how_the_run_was_made_and_keeps_totals_apart(visit, sample):
    page = visit(sample)
    for fact in ("opconform run --seed 41", "mine 1.2", "A processor"):
        expect(page.locator("#facts")).to_contain_text(fact)
    expect(page.locator("#totals li")).to_have_text(
        ["3 pass", "1 known", "1 fail", "1 unsupported", "1 not run"]
    )
    expect(page.get_by_label("exp on other · eager: 1 pass, composed")).to_be_visible()


def test_each_status_has_its_own_sign(visit, sample):
    signs = (
        visit(sample)
        .locator(".key .mark")
        .evaluate_all("marks => marks.map(mark => getComputedStyle(mark, '::before').content)")
    )
    assert len(set(signs)) == 5


def test_filters(visit, sample):
    page = visit(sample)
    for control, value, names in [
        ("show", "failures", ["max", "sum"]),
        ("show", "fail", ["sum"]),
        ("show", "composed", ["exp"]),
        ("show", "limited", ["sum"]),
        ("family", "elementwise", ["exp"]),
        ("dtype", "float16", ["max"]),
        ("backend", "other", ["exp", "sum"]),
    ]:
        page.select_option(f"#{control}", value)
        expect(operators(page)).to_have_text(names)
        page.click("#reset")
        expect(operators(page)).to_have_text(["exp", "max", "sum"])
    for query, names in [("EXP", ["exp"]), ("nan", ["max"]), ("sum 4097", ["sum"]), ("nowhere", [])]:
        page.fill("#q", query)
        expect(operators(page)).to_have_text(names)
    expect(page.locator("#nothing")).to_be_visible()


def test_opening_a_failure_and_following_its_links(visit, sample):
    page = visit(sample, "#show=fail&family=gone")
    page.get_by_role("button", name="sum").click()
    page.locator(".dtype .fail a").click()
    panel = page.locator("#detail")
    for text in ("4097 is wrong", "opconform replay failures/sum.npz", "keepdims", "Declined cases3"):
        expect(panel).to_contain_text(text)
    panel.get_by_text("Reproducer").click()
    expect(panel.locator(".source")).to_have_text(SCRIPT.decode())
    expect(panel.get_by_role("link", name="Script")).to_have_attribute("href", "./failures/sum%20%231.py")

    assert page.url.endswith("#cell=mine/x86_cpu/eager/sum/float32&show=fail")
    page.reload()
    expect(panel).to_contain_text("4097 is wrong")
    panel.get_by_role("link", name="float64").click()
    expect(panel.locator("h2")).to_have_text("sum · float64")
    page.go_back()
    expect(panel.locator("h2")).to_have_text("sum · float32")
    page.click("#close")
    expect(panel).to_be_hidden()
    expect(operators(page)).to_have_text(["sum"])


def test_a_link_to_a_known_failure_or_to_no_cell(visit, sample):
    page = visit(sample, "#cell=mine/x86_cpu/eager/max/float16")
    expect(page.locator(".reason a")).to_have_attribute("href", "https://example.org/1")
    page.goto(page.url + "0")
    expect(page.locator("#detail h2")).to_have_text("This report has no such cell")


def test_the_keyboard_alone(visit, sample):
    page = visit(sample)
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()
    for key in [
        *["Tab"] * 7,
        "ArrowDown",
        "ArrowDown",
        "Enter",
        "ArrowDown",
        "ArrowDown",
        "ArrowRight",
        "ArrowLeft",
        "Enter",
    ]:
        page.keyboard.press(key)
    expect(page.locator("#detail h2")).to_have_text("sum · float32")
    page.keyboard.press("Escape")
    expect(page.locator(".dtype .fail a")).to_be_focused()


def test_accuracy_and_plots_side_by_side(visit, sample):
    page = visit(sample, "#view=accuracy")
    squares = page.locator(".operator").first.locator("td .mark")
    expect(squares).to_have_text(["25%", "50%"])
    page.locator(".operator td a").nth(1).click()
    expect(page.locator("figcaption")).to_have_text(["other · eagerpeak 50%", "mine · eagerpeak 25%"])


def test_a_report_of_one_cell_opens_on_its_plot(visit, make):
    page = visit(
        make.results(make.row("exp", worst=1.0001, curve=[(0, 0.5), (1, 1.0001), (2, float("inf"))]))
    )
    expect(page.locator(".pairs")).to_contain_text("101% of its bound")
    assert page.locator("path.beyond").get_attribute("d").count("M") == 2


def test_every_result_of_a_disputed_cell_is_shown(visit, make):
    page = visit(make.results(make.row(), make.row("sum", make.failure()), make.row("max")), "#show=disputed")
    page.get_by_label("1 fail, 1 pass, runs disagree").click()
    expect(page.locator(".status .badge")).to_have_text(["pass", "fail"])


def test_users_text_stays_text(visit, make):
    page = visit(make.hostile())
    expect(page.locator(".diagnosis").first).to_contain_text('</script><img src=x onerror="window.ran=1">')
    expect(page.locator("#facts")).to_contain_text(r"{{ 7 }} \x1b[2J\x00")
    page.reload()
    expect(page.locator(".failure")).to_have_count(2)
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.evaluate("window.ran") is None


def test_no_rows(visit, make):
    expect(visit(make.results()).locator("#verdict")).to_have_text("Nothing ran.")


def test_a_long_and_wide_matrix_is_whole_and_fits_a_phone(visit, make):
    page = visit(make.results(*(make.row(f"op{n}", backend=f"b{b}") for n in range(100) for b in range(7))))
    expect(operators(page)).to_have_text([f"op{n}" for n in range(100)])
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#frame")).to_have_class("wide")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_dark_follows_the_system_until_it_is_switched(visit, sample):
    page = visit(sample)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
