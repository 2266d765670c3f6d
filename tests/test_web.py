"""The page and the API, over HTTP and in Chromium."""

import http.client
import json
import re
import shutil
import subprocess

import pytest

HOSTILE = '<img src=x onerror="document.title=1">&'


@pytest.fixture
def site(lab):
    lab.axis([1, 2, 3])
    described = f"# probe.title: {HOSTILE}\n# probe.link: javascript:alert(1)"
    lab.script(f"[ $V = 1 ] || {{ echo 'error {HOSTILE}'; exit 1; }}", "a <b>.sh", described)
    lab.script("true", "fine.sh", "# probe.link: https://example.org/?a=1&b=2")
    lab.run("sweep")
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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_chromium(site, tmp_path_factory):
    profile = tmp_path_factory.mktemp("chromium")
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={profile}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    command += ["--dump-dom", f"http://{site.address}/"]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    marks = re.findall(r'<td><span class="mark ([a-z ]+)"', page)
    assert marks == ["pass", "fail first", "fail", "pass", "pass", "pass"]
    assert "<title>cubisect</title>" in page and "bad in 2" in page
    assert ">&lt;img src=x" in page and "javascript:" not in page
    assert "<img" not in re.sub(r'title="[^"]*"', "", page)
    assert 'href="https://example.org/?a=1&amp;b=2"' in page
