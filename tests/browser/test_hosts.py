"""The manual's recipes for a class URL. Each host's proxy is imitated on loopback, and Jupyter's is the real one."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.harness import chromium_options, free_port, running, streamlit_server
from tests.browser.proxies import WEBSOCKETS, nginx
from tests.browser.support import box, expect_ids, share_link
from tests.support import BERT, GPT2, ROOT, loaded

WARNING = "goes to this server"


@pytest.fixture
def page(browser):
    """In a Chromium to which every name means loopback, and that blocks other sites' cookies."""
    loaded(BERT)
    options = chromium_options()
    options["args"] = [*options["args"], "--host-resolver-rules=MAP * 127.0.0.1", "--test-third-party-cookie-phaseout"]
    options["args"].append("--ignore-certificate-errors")  # The tests sign their own.
    # This replaces Playwright's list, which turns off the separate storage that Chromium gives to each site's frames.
    options["args"].append("--disable-features=Translate,HttpsUpgrades,OptimizationHints,MediaRouter")
    with browser.browser_type.launch(**options) as chromium:
        yield chromium.new_page(viewport={"width": 1440, "height": 900})


def https_host(app_port, folder, prefix, outer, framed_address):
    """A host that serves the app under a prefix, and at `outer` a page that frames it and hands on its query."""
    port, key, certificate = free_port(), folder / "key.pem", folder / "certificate.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    permissions = "allow-scripts allow-same-origin allow-forms allow-downloads allow-popups allow-modals"
    source = f"{framed_address.format(port)}$is_args$args"
    frame = f'<iframe name="app" src="{source}" sandbox="{permissions}" width=1400 height=860>'
    site = f"""server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
        location = {outer} {{ default_type text/html; return 200 '{frame}'; }}
        location {prefix} {{ proxy_pass http://127.0.0.1:{app_port}/; proxy_set_header Host $http_host; {WEBSOCKETS} }}
    }}"""
    return nginx(site, port, folder)


def do_a_students_work(page, base):
    """Type, reload, share, upload and download, in the page's frame if it has one. Then open a sub-page directly."""

    def app():
        page.wait_for_load_state()
        return page.frame("app") or page.main_frame

    box(app()).fill("tea")
    box(app()).press_sequentially(" time")
    expect_ids(app(), [101, 5572, 2051, 102])
    page.reload()
    expect_ids(app(), [101, 5572, 2051, 102])
    link = share_link(app())
    assert link.startswith(base.removesuffix("~/+/"))  # On Community Cloud, it leads to the outer page.
    page.keyboard.press("Escape")
    app().get_by_role("link", name="Dataset", exact=True).click()
    expect(app().get_by_test_id("stMetricValue").first).to_have_text("90", timeout=90_000)
    app().get_by_role("button", name="Upload a data set").click()
    file = {"name": "two.csv", "mimeType": "text/csv", "buffer": b"text\none\ntwo\n"}
    app().locator("input[type=file]").first.set_input_files(file)
    expect(app().get_by_test_id("stMetricValue").first).to_have_text("2", timeout=90_000)
    page.keyboard.press("Escape")
    app().get_by_role("tab", name="Export").click()
    with page.expect_download() as download:
        app().get_by_role("button", name="Download every row").click()
    assert download.value.path().read_text(encoding="utf-8-sig").splitlines()[-1].endswith("two")

    page.goto(link.replace("tea", "coffee"))
    expect_ids(app(), [101, 4157, 2051, 102])
    page.goto(f"{base}learn/")
    expect(page.locator("[data-token-id]").first).to_be_visible()
    assert urlsplit(page.url).path == urlsplit(f"{base}learn").path


def test_a_space_in_another_sites_frame(page, tmp_path):
    with (
        streamlit_server(environment={"SPACE_HOST": "owner-app.space.test"}) as app,
        https_host(app.port, tmp_path, "/", "/outer", "https://owner-app.space.test:{}/") as host,
    ):
        page.goto(f"https://hub.test:{host.port}/outer")
        expect(page.frame("app").get_by_text(WARNING)).to_be_visible()
        do_a_students_work(page, f"https://owner-app.space.test:{host.port}/")


def test_community_cloud_with_its_forced_settings_and_secrets(page, tmp_path):
    loaded(GPT2)
    secrets, port = tmp_path / "secrets.toml", free_port()
    secrets.write_text(f'TOKENLOUPE_CHECKPOINTS = ["{BERT}", "{GPT2}"]\nTOKENLOUPE_RESTRICT = true')
    # This checkout stands in for the folder into which Community Cloud clones.
    start = f"from components.shell.hosting import setup; setup.COMMUNITY_CLOUD_FOLDER = {str(ROOT)!r}"
    forced = ["runner.fastReruns", "server.enableXsrfProtection", "browser.gatherUsageStats", "server.headless"]
    flags = [*(f"--{name}=true" for name in forced), "--server.runOnSave=true", f"--secrets.files={secrets}"]
    command = [sys.executable, "-c", f"{start}; import streamlit.web.cli as cli; cli.main()", "run", "app.py", *flags]
    with running([*command, f"--server.port={port}"], port), https_host(port, tmp_path, "/~/+/", "/", "/~/+/") as host:
        base = f"https://class.cloud.test:{host.port}/~/+/"
        page.goto(f"https://class.cloud.test:{host.port}/")
        expect(page.frame("app").get_by_text(WARNING)).to_be_visible()
        do_a_students_work(page, base)
        page.goto(f"{base}?checkpoint=google-t5/t5-small")
        expect(page.get_by_text("does not offer").first).to_be_visible()


def test_jupyter_server_proxy_with_the_manuals_configuration(page, tmp_path):
    documented = re.search(r"```py\n(.*?)```", (ROOT / "docs" / "serving.md").read_text(), re.DOTALL)[1]
    configuration = documented.replace('["tokenloupe", ', f'[{sys.executable!r}, "-m", "tokenloupe", ')
    (tmp_path / "jupyter_server_config.py").write_text(configuration.replace("hub.example.org", "hub.test"))
    port = free_port()
    settings = {"base_url": "/user/student/", "port": port, "ip": "127.0.0.1", "allow_remote_access": True}
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--IdentityProvider.token=made-up"]
    command += [f"--ServerApp.{name}={value}" for name, value in settings.items()]
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"), str(tmp_path))
    with running(command, port, environment=folders | {"PYTHONPATH": str(ROOT)}, folder=tmp_path):
        base = f"http://hub.test:{port}/user/student/"
        page.goto(f"{base}api/status?token=made-up")
        page.goto(f"{base}tokenloupe/", timeout=90_000)
        do_a_students_work(page, f"{base}tokenloupe/")
        expect(page.get_by_text(WARNING)).to_have_count(0)


def test_nginx_with_its_default_host_works_for_a_known_name_and_explains_another(page, tmp_path):
    port = free_port()
    with streamlit_server(environment={"TOKENLOUPE_ALLOW_HOST": "class.test"}) as app:
        site = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {app.url}; {WEBSOCKETS} }} }}"
        with nginx(site, port, tmp_path):
            page.goto(f"http://class.test:{port}/")
            box(page).fill("tea")
            expect_ids(page, [101, 5572, 102])
            for address in (f"http://other.test:{port}/learn", f"http://other.test:{app.port}/"):
                page.goto(address)
                expect(page.get_by_text("tokenloupe --allow-host other.test")).to_be_visible()


def test_a_proxy_that_upgrades_only_streamlits_own_socket(page, tmp_path):
    port = free_port()
    with streamlit_server() as app:
        passed = f"proxy_pass {app.url}; proxy_set_header Host $http_host;"
        places = f"location / {{ {passed} }} location = /_stcore/stream {{ {passed} {WEBSOCKETS} }}"
        with nginx(f"server {{ listen 127.0.0.1:{port}; {places} }}", port, tmp_path):
            page.goto(f"http://localhost:{port}/")
            do_a_students_work(page, page.url)


def test_codespaces_which_rewrites_both_the_host_and_the_origin(page, tmp_path):
    port = free_port()
    with streamlit_server() as app:
        own = f"localhost:{app.port}"
        rewritten = f"proxy_set_header Host {own}; proxy_set_header Origin http://{own}; {WEBSOCKETS}"
        site = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {app.url}; {rewritten} }} }}"
        with nginx(site, port, tmp_path):
            page.goto(f"http://name-8501.app.codespace.test:{port}/")
            do_a_students_work(page, page.url)


def test_a_frame_that_blocks_uploads_says_so_in_a_banner_that_closes(page, tmp_path):
    with (
        streamlit_server(environment={"TOKENLOUPE_ALLOW_HOST": "app.test"}) as app,
        https_host(app.port, tmp_path, "/", "/outer", "https://app.test:{}/dataset") as host,
    ):
        page.goto(f"https://school.test:{host.port}/outer")
        frame = page.frame_locator("iframe")
        expect(frame.get_by_test_id("stMetricValue").first).to_have_text("90", timeout=90_000)
        frame.get_by_role("button", name="Upload a data set").click()
        file = {"name": "one.csv", "mimeType": "text/csv", "buffer": b"text\none\n"}
        frame.locator("input[type=file]").first.set_input_files(file)
        expect(frame.locator(".tl-banner")).to_contain_text("open it in a tab of its own")
        frame.locator(".tl-banner").get_by_role("button", name="Close").click()
        expect(frame.locator(".tl-banner")).to_be_hidden()
