"""TensorBoard and headless Chromium, each on a loopback port that it picks for itself."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

# The visible elements that match a selector, also within shadow roots.
FIND = """
const find = (root, selector) => [...root.querySelectorAll('*')].flatMap(element => [
    ...(element.matches(selector) && element.getBoundingClientRect().width ? [element] : []),
    ...(element.shadowRoot ? find(element.shadowRoot, selector) : [])]);
const found = find(document, arguments[0]).filter(each => each.textContent.includes(arguments[1]));
"""


def fetch(url, body=None, method=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
    with DIRECT.open(request, timeout=120) as response:
        return json.load(response)


def eventually(probe, what):
    deadline = time.monotonic() + 60
    while not (result := probe()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.2)
    return result


@contextmanager
def server(command, announcement):
    """Yields the address of a server that prints its port."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        try:
            said = Path(log.name).read_text
            port = eventually(lambda: re.search(announcement, said()), command)[1]
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()


def tensorboard(logs, fast):
    options = [f"--logdir={logs}", f"--load_fast={fast}", "--host=127.0.0.1", "--port=0"]
    return server([sys.executable, "-m", "tensorboard.main", *options], r"127\.0\.0\.1:(\d+)/")


class Browser:
    def __init__(self, session):
        self.session = session

    def command(self, name, **body):
        return fetch(f"{self.session}/{name}", body or None)["value"]

    def open(self, url):
        self.command("url", url=url)

    def on(self, selector, text, script):
        return self.command("execute/sync", script=FIND + script, args=[selector, text])

    def expect(self, selector, text="", least=1):
        enough = f"return found.length >= {least}"
        eventually(lambda: self.on(selector, text, enough), f"{least} of {selector} '{text}'")

    def click(self, selector, text=""):
        self.expect(selector, text)
        self.on(selector, text, "found[0].click()")

    def photograph(self, name):
        """Keeps a screenshot in $CNET_SCREENSHOTS, if that is set."""
        if folder := os.environ.get("CNET_SCREENSHOTS"):
            time.sleep(1.5)  # For animations.
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(self.command("screenshot")))


@contextmanager
def chromium():
    switches = [
        *("--headless", "--no-sandbox", "--window-size=1400,1000", "--disable-dev-shm-usage"),
        *("--disable-background-networking", "--no-proxy-server"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    wanted = {"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": switches}}}}
    with server(["chromedriver", "--port=0"], r"successfully on port (\d+)") as driver:
        session = f"{driver}/session/{fetch(f'{driver}/session', wanted)['value']['sessionId']}"
        try:
            yield Browser(session)
        finally:
            fetch(session, method="DELETE")
