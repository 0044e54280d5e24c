"""A dashboard on a free port of loopback, and a plain HTTP client for it."""

import collections
import http.client
import json
import re
from urllib.parse import urlencode, urlsplit

HOSTILE_NAME = "<img src=x onerror=alert(1)>\"';--\\\n} 1\n\x1b[31m%_é"
HOSTILE_NAME_SHOWN = HOSTILE_NAME.replace("\n", r"\x0a").replace("\x1b", r"\x1b")

SAMPLE = re.compile(r'(\w+)(?:\{((?:\w+="(?:[^"\\]|\\.)*",?)+)\})? (\S+)')
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')

Reply = collections.namedtuple("Reply", "status headers text")


def request(port, path, method="GET", headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


class Dashboard:
    """It ends with the cluster."""

    def __init__(self, cluster, *options):
        self.process = cluster.spawn("dashboard", "--listen", "127.0.0.1:0", *options)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.port = urlsplit(self.url).port

    def get(self, path, method="GET", **headers):
        return request(self.port, path, method, headers)

    def api(self, page, **arguments):
        reply = self.get(f"/api/{page}?{urlencode(arguments)}")
        assert reply.status == 200, reply.text
        return json.loads(reply.text)

    def samples(self, name):
        """A metric's (labels, value) pairs. Every line of /metrics must be well formed."""
        lines = [line for line in self.get("/metrics").text.splitlines() if line[0] != "#"]
        return [
            (
                {key: re.sub(r"\\(.)", r"\1", text) for key, text in LABEL.findall(labels)},
                float(value),
            )
            for metric, labels, value in (SAMPLE.fullmatch(line).groups("") for line in lines)
            if metric == name
        ]
