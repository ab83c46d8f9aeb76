"""Scraping a daemon that was started with `listen`."""

import http.client
import re

from .waiting import DEADLINE, wait_until

ANY_PORT = "127.0.0.1:0"
SAMPLE = re.compile(r'(\w+)(?:\{(.*)\})? (\S+)')
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Scrape:
    def __init__(self, text):
        self.text = text
        self.samples = {}
        for line in text.split("\n")[:-1]:
            if not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups()
                series = name, frozenset(LABEL.findall(labels or ""))
                assert series not in self.samples, f"repeated: {line}"
                self.samples[series] = float(value)

    def values(self, name, **labels):
        """Those of ekstagd_NAME that have these labels. None stands for a label that is absent."""
        return [value for (found, pairs), value in self.samples.items()
                if found == "ekstagd_" + name and all(dict(pairs).get(key) == labels[key] for key in labels)]


class Endpoint:
    """Every scrape is also checked against the earlier ones: no counter may fall, or vanish once it has counted."""

    def __init__(self, daemon, nth=1):
        self.text = daemon.wait_for("daemon.listening", nth)["message"].split()[-1]
        host, _, port = self.text.rpartition(":")
        self.address = host.strip("[]"), int(port)
        self.last = Scrape("")

    def request(self, path, method="GET"):
        connection = http.client.HTTPConnection(*self.address, timeout=DEADLINE)
        try:
            connection.request(method, path)
            reply = connection.getresponse()
            return reply.status, reply.getheader("Content-Type"), reply.read().decode()
        finally:
            connection.close()

    def is_healthy(self):
        return self.request("/healthz")[::2] == (200, "ok\n")

    def scrape(self):
        status, content_type, text = self.request("/metrics")
        assert (status, content_type) == (200, "text/plain; version=0.0.4; charset=utf-8")
        earlier, self.last = self.last, Scrape(text)
        for series, value in earlier.samples.items():
            assert not series[0].endswith("_total") or self.last.samples.get(series, 0) >= value, f"{series} fell"
        return self.last

    def wait_until(self, condition):
        """Return the first scrape of which the condition holds."""
        wait_until(lambda: condition(self.scrape()), lambda: f"other metrics than\n{self.last.text}")
        return self.last

    def wait_for(self, name, value, **labels):
        return self.wait_until(lambda scrape: scrape.values(name, **labels) == [value])
