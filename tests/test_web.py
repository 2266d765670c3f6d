"""The pages, the API, the monitors and the export, over HTTP and in Chromium."""

import http.client
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from harness import wait_until

HOSTILE = '<img src=x onerror="document.title=1">&'


@pytest.fixture
def site(lab):
    lab.axis([1, 2, 3])
    described = f"# probe.title: {HOSTILE}\n# probe.link: javascript:alert(1)"
    lab.script(f"[ $V = 1 ] || {{ echo 'error {HOSTILE}'; exit 1; }}", "a <b>.sh", described)
    lab.script("true", "fine.sh", "# probe.link: https://example.org/?a=1&b=2")
    lab.run("nightly")
    with lab.start("serve", "--no-runs", "--listen", "127.0.0.1:0") as server:
        lab.address = re.search(r"//(.*?)/", server.stdout.readline())[1]
        yield lab
        server.terminate()
        assert (server.communicate()[1], server.returncode) == ("", 0)


def get(site, path, method="GET", **headers):
    connection = http.client.HTTPConnection(site.address)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_the_api_answers_as_the_command_does(site):
    status, body = get(site, "/api/probes/a%20%3Cb%3E/first-bad?axis=lib")
    assert (status, json.loads(body)) == (200, site.json("first-bad", "a <b>"))
    assert json.loads(body)["verdicts"][0]["first_bad"] == "2"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/probes/nothing/first-bad", 404),
        ("/api/probes/fine:nothing/first-bad", 404),
        ("/api/probes/fine/first-bad?axis=nothing", 404),
        ("/api/probes/probes%2Ffine.sh/first-bad", 404),
        ("/api/probes/%ff/first-bad", 400),
        ("/api/cells/999", 404),
        ("/api/cells/x", 404),
        ("/api/versions/lib/9", 404),
        ("/api/versions/lib/3?from=9", 404),
        ("/api/overview?status=regresed", 400),
        ("/api/overview?page=0", 400),
        ("/probes/nothing/badge.svg", 404),
        ("/nothing", 404),
    ],
)
def test_unknown_addresses(site, path, status):
    got, body = get(site, path)
    assert (got, list(json.loads(body))) == (status, ["error"])


def test_it_only_reads_and_only_for_localhost(site):
    assert get(site, "/", "POST")[0] == 405
    assert get(site, "/", Host="example.org")[0] == 403
    assert get(site, "/", Host="localhost:1")[0] == 200
    assert "already in use" in site.refusal("serve", "--listen", site.address)
    assert "HOST:PORT" in site.refusal("serve", "--listen", "8350")


def test_the_page_follows_new_trials_and_probes(site):
    site.script("true", "later.sh")
    site.write("broken.sh", "# probe.nonsense: 1")
    page = get(site, "/")[1]
    assert "not tried yet" in page and "broken.sh:1:" in page
    site.run("sweep", "later")
    assert "not tried yet" not in get(site, "/")[1]


def api(site, path):
    status, body = get(site, f"/api/{path}")
    assert status == 200, body
    return json.loads(body)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        assert not any(name.startswith("on") for name, _ in attributes)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def crawl(start, read):
    """Every page that links lead to, by address."""
    pages, waiting = {}, [start]
    while waiting:
        address = waiting.pop()
        if address in pages:
            continue
        text = read(address)
        pages[address] = page = Page(text if text.startswith("<!doctype") else "")
        assert not page.tags & {"script", "img", "b"}, address
        for link in set(page.links) - {"data:,", "https://example.org/?a=1&b=2"}:
            if address.startswith("/known") and link.startswith("https://"):
                continue  # a public bug report
            assert ":" not in link, link
            waiting.append(urldefrag(urljoin(address, link))[0])
    return pages


def test_every_link_leads_somewhere_and_text_stays_text(site):
    def read(address):
        status, body = get(site, address)
        assert status == 200, address
        return body

    pages = crawl("/", read)
    assert len([address for address in pages if address.startswith("/cells/")]) == 6
    assert HOSTILE in pages["/probes/a%20%3Cb%3E"].text
    assert "1 new failure" in pages["/"].text
    assert "Not safe: 1 breaks" in pages["/versions/lib/2"].text


def test_a_cell_says_how_to_try_it_again(site):
    (verdict,) = api(site, "probes/a%20%3Cb%3E")["verdicts"]
    assert [cell["first_bad"] for cell in verdict["cells"]] == [False, True, False]
    assert [list(day) for day in verdict["cells"][1]["days"].values()] == [["fail"]]
    cell = api(site, f"cells/{verdict['cells'][1]['id']}")
    assert HOSTILE in cell["trials"][0]["log"]
    again = cell["reproduce"].replace("cubisect", site.command()[0], 1) + " --json"
    done = subprocess.run(again, shell=True, env=site.env, cwd=site.root, capture_output=True)
    cells = json.loads(done.stdout)["cells"]
    assert [(c["versions"], c["outcome"]) for c in cells] == [({"lib": "2"}, "fail")]


@pytest.mark.parametrize(
    ("query", "probes"),
    [
        ("", ["a <b>", "fine"]),
        ("status=good", ["fine"]),
        ("status=attention", ["a <b>"]),
        ("name=+FIN", ["fine"]),
        ("axis=lib&name=onerror", ["a <b>"]),
        ("axis=toolkit", []),
        ("gpu=H100", []),
    ],
)
def test_filters(site, query, probes):
    tables = api(site, f"overview?{query}")["tables"]
    assert [row["probe"] for table in tables for row in table["rows"]] == probes


def test_the_version_page_agrees_with_compare(site):
    assert api(site, "versions/lib/3?from=1")["comparison"] == site.json("compare", 1, 3, status=1)
    assert api(site, "versions/lib/3")["comparison"] == site.json("compare", 2, 3, status=3)
    (site.probes / "a <b>.sh").unlink()
    assert api(site, "versions/lib/3")["comparison"]["safe"] is True
    site.write("broken.sh", "# probe.nonsense: 1")
    assert api(site, "versions/lib/3")["comparison"]["safe"] is None


def test_a_bisection_shows_while_it_runs(site):
    site.script(f"while [ ! -e {site.root}/go ]; do sleep 0.05; done; [ $V = 1 ]", "slow.sh")
    with site.start("bisect", "slow") as bisection:
        try:
            wait_until(lambda: api(site, "probes/slow")["activity"])
            assert "bisecting slow" in Page(get(site, "/probes/slow")[1]).text
        finally:
            (site.root / "go").touch()
            bisection.communicate()
    assert api(site, "probes/slow")["activity"] == []


def test_a_missed_run_is_the_headline(site):
    site.sql("UPDATE runs SET id = id - 2 * 86400000000, began = began - 2 * 86400000000")
    assert "<h1>The nightly run did not happen</h1>" in get(site, "/")[1]


def test_monitors(site):
    health = json.loads(get(site, "/healthz")[1])
    assert (health["status"], health["last_run"]["state"]) == ("ok", "finished")
    lines = get(site, "/metrics")[1].splitlines()
    samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    assert samples['cubisect_verdicts{status="regressed"}'] == "1"
    assert float(samples["cubisect_last_success_timestamp_seconds"]) > 0
    paths = ("/badge.svg", "/probes/fine/badge.svg", "/probes/a%20%3Cb%3E/badge.svg")
    titles = [ET.fromstring(get(site, path)[1])[0].text for path in paths]
    assert titles == ["cubisect: 1 regressed", "fine: passing", "a <b>: regressed"]


def test_an_export_is_the_whole_site_and_touches_only_its_own_files(site):
    out = site.root / "out"
    site.run("export", out)
    pages = crawl("/index.html", lambda address: (out / unquote(address[1:])).read_text())
    assert "first bad 2" in pages["/index.html"].text
    assert len([address for address in pages if address.startswith("/cells/")]) == 6
    (out / "mine.txt").write_text("mine")
    (site.probes / "fine.sh").unlink()
    site.run("export", out)
    assert (out / "mine.txt").exists() and not (out / "probes/fine").exists()
    (out / "index.html").write_text("edited")
    assert "not as an export left it" in site.refusal("export", out)
    assert "holds other files" in site.refusal("export", site.probes)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_chromium(site, tmp_path_factory):
    profile = tmp_path_factory.mktemp("chromium")
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={profile}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    command += ["--enable-logging=stderr", "--dump-dom", f"http://{site.address}/"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    marks = re.findall(r'<a class="([a-z ]+)" href="cells/', done.stdout)
    assert marks == ["pass", "fail first", "fail", "pass", "pass", "pass"]
    page = Page(done.stdout)
    assert "<title>cubisect</title>" in done.stdout and "first bad 2" in page.text
    assert HOSTILE in page.text and "img" not in page.tags
    assert "Content Security Policy" not in done.stderr


def test_long_names_are_cut_to_what_tells_them_apart(site):
    nightlies = [f"1.{n}.0.dev2026010{day}+cu12" for n, day in ((12, 1), (12, 2), (13, 3), (13, 4))]
    site.axis([*nightlies, "2.0.0-a-long-name", "12.4.131"], "night")
    site.write("n.sh", "# probe.uses: night\ntrue")
    site.run("sweep", "n")
    shown = re.findall(r'class="version" title="(.*?)"><.*?>(.*?)<', get(site, "/probes/n")[1])
    dates = {name: f"…2026010{day + 1}" for day, name in enumerate(nightlies)}
    assert dict(shown) == dates | {"2.0.0-a-long-name": "2.0.0-a-…", "12.4.131": "12.4.131"}
