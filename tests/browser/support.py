"""Read and drive the page as a person would."""

from playwright.sync_api import expect

IDS = "[...document.querySelectorAll('[data-token-id]')].map((token) => Number(token.dataset.tokenId))"


def box(page, label="Text"):
    return page.get_by_label(label, exact=True)


def token(page, token_id):
    return page.locator(f'[data-token-id="{token_id}"]').first


def expect_ids(page, ids):
    page.wait_for_function(f"(wanted) => `${{{IDS}}}` === `${{wanted}}`", arg=list(ids))


def choose_kind(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    expect(page.get_by_role("radio", name=name, exact=True)).to_be_checked()


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    expect(page.get_by_role("tab", name=name, exact=True)).to_have_attribute("aria-selected", "true")
    return page.get_by_role("tabpanel", name=name, exact=True)


def open_tool(page, name):
    page.get_by_role("button", name="More", exact=True).click()
    page.get_by_role("menuitem", name=name).click()


def share_link(page):
    open_tool(page, "Share")
    link = page.get_by_role("dialog").get_by_role("group", name="Link").inner_text()
    page.get_by_role("dialog").press("Escape")  # A frame has no keyboard of its own.
    expect(page.get_by_role("dialog")).to_have_count(0)
    return link


def count_runs(page):
    """A list that gains an item for each message that the page sends to Streamlit. Call it before a reload."""
    requests = []
    page.on("websocket", lambda socket: socket.url.endswith("/stream") and socket.on("framesent", requests.append))
    return requests


def wait_for_rest(page):
    page.wait_for_function("document.querySelector('.stApp').dataset.testScriptState === 'notRunning'")


def predict(page, number):
    page.get_by_role("textbox", name="Your prediction").first.fill(number)
    page.get_by_role("button", name="Check").first.click()


def hand_in(page, name):
    page.get_by_role("button", name="My progress").click()
    page.get_by_label("Your name").fill(name)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download summary").click()
    return {"name": saved.value.suggested_filename, "mimeType": "text/plain", "buffer": saved.value.path().read_bytes()}
