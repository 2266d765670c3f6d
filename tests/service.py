"""A running `cubisect serve`, and a webhook for it to call, both on the loopback address."""

import http.client
import json
import re
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import wait_until


class Daemon:
    def __init__(self, lab, *args):
        self.lab = lab
        self.log_path = lab.root / "daemon.log"
        with self.log_path.open("a") as log:
            self.process = lab.start("serve", "--listen", "127.0.0.1:0", *args, stderr=log)
        said = self.process.stdout.readline()
        assert said, self.log()
        self.address = re.search(r"//(.*?)/", said)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            assert self.end(signal.SIGTERM) == 0, self.log()
        self.process.stdout.close()
        assert not re.search("Sanitizer|runtime error:|CRITICAL", self.log()), self.log()

    def end(self, number):
        self.process.send_signal(number)
        return self.process.wait(60)

    def log(self):
        return self.log_path.read_text()

    def get(self, path):
        connection = http.client.HTTPConnection(self.address, timeout=60)
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        return response.status, body

    def status(self, probe):
        code, body = self.get(f"/api/probes/{probe}/first-bad")
        return json.loads(body)["verdicts"][0]["status"] if code == 200 else None

    def reload(self):
        before = self.log().count("configuration")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log().count("configuration") > before)

    def finished(self, whole=1):
        query = f"SELECT count(*) FROM runs WHERE whole = {whole} AND state = 'finished'"
        return self.lab.sql(query)[0][0]

    def wait_for_runs(self, more=1, whole=1):
        wanted = self.finished(whole) + more
        wait_until(lambda: self.finished(whole) >= wanted, 120)


class HookHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        hook = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.headers["Content-Type"] == "application/json"
        status = hook.status
        (hook.taken if status == 200 else hook.refused).append((self.path, body))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()


class Hook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.status, self.taken, self.refused = 200, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def events(self):
        return [(body["event"], body.get("after"), body.get("by")) for _, body in self.taken]
