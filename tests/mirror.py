"""A mirror of NVIDIA's redistributable archives on the loopback address, with faults to order."""

import hashlib
import io
import json
import platform
import tarfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

BLOCK = 1 << 18
PLATFORM = "linux-sbsa" if platform.machine() == "aarch64" else "linux-x86_64"


def entry(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def archive(members, mode="w", top="component-archive"):
    """`members` maps a name to bytes, to a path to copy, or to a TarInfo that is taken as it is."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        tar.addfile(entry(top, type=tarfile.DIRTYPE))
        for name, member in members.items():
            if isinstance(member, tarfile.TarInfo):
                tar.addfile(member)
            elif isinstance(member, bytes):
                tar.addfile(entry(f"{top}/{name}", size=len(member)), io.BytesIO(member))
            else:
                tar.add(member, f"{top}/{name}")
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=(), sent=None):
        self.send_response(status)
        for header in (("Content-Length", len(body)), *headers):
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            rate, start, view = (
                self.server.bytes_a_second,
                time.monotonic(),
                memoryview(body)[:sent],
            )
            for done in range(0, len(view), BLOCK):
                self.wfile.write(view[done : done + BLOCK])
                time.sleep(max(start + done / rate - time.monotonic(), 0))

    def do_HEAD(self):
        self.reply(200 if self.path.removeprefix("/redist/") in self.server.files else 404)

    def do_GET(self):
        mirror = self.server
        path = urlsplit(self.path).path.removeprefix("/redist/")
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        start = int(first)
        mirror.requests.append((path, start))
        mirror.heard.append((self.path, self.headers))
        fault = mirror.faults[path].pop(0) if mirror.faults.get(path) else None
        body = mirror.files.get(path) if path else mirror.listing()
        if isinstance(fault, int) or body is None:
            return self.reply(fault or 404)
        if isinstance(fault, tuple):
            return self.reply(302, headers=[fault])
        if (start or last) and mirror.honours_range:
            end = int(last or len(body) - 1)
            span = f"bytes {start}-{end}/{len(body)}"
            status, body, headers = (
                206,
                memoryview(body)[start : end + 1],
                [("Content-Range", span)],
            )
        else:
            status, headers = 200, []
        self.reply(status, body, headers, len(body) // 2 if fault else None)
        if fault == "stall":
            mirror.released.wait()


class Mirror(ThreadingHTTPServer):
    """It also serves as a proxy, by answering for every address from its own files."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/redist"
        self.files = {}
        self.faults = {}  # path -> for each request a status, a Location header, "cut" or "stall"
        self.requests = []  # (path, first byte)
        self.heard = []  # (target, headers)
        self.honours_range = True
        self.bytes_a_second = float("inf")  # on each connection
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def listing(self):
        names = sorted(name for name in self.files if "/" not in name)
        return "".join(f"<a href='{name}'>{name}</a>\n" for name in names).encode()

    def component(self, name, version, content):
        """Serves an archive, and gives its part of a manifest."""
        path = f"{name}/{PLATFORM}/{name}-{PLATFORM}-{version}-archive.tar.xz"
        self.files[path] = content
        digest = hashlib.sha256(content).hexdigest()
        place = {"relative_path": path, "sha256": digest, "size": str(len(content))}
        return {"name": name, "version": version, PLATFORM: place}

    def publish(self, label, components):
        manifest = {"release_date": "2024-01-01"} | components
        self.files[f"redistrib_{label}.json"] = json.dumps(manifest).encode()

    def release(self, label, version, **contents):
        components = {name: self.component(name, version, data) for name, data in contents.items()}
        self.publish(label, components)
        return components

    def archives_asked(self):
        return sorted({path for path, _ in self.requests if "/" in path})

    def starts(self, path):
        return [start for asked, start in self.requests if asked == path]
