"""Asks a server for pages from several connections at once, for a fixed time."""

import http.client
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

AS_A_BROWSER = {"Accept-Encoding": "gzip"}


def requests_per_second(port: int, paths: Iterator[str], clients: int, seconds: float) -> float:
    """Return the rate of answers when each client asks anew once answered. Any but 200 is an error."""
    started = time.perf_counter()

    def ask(_client: int) -> int:
        answered = 0
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
            while time.perf_counter() - started < seconds:
                connection.request("GET", path := next(paths), headers=AS_A_BROWSER)
                response = connection.getresponse()
                response.read()
                if response.status != 200:
                    raise RuntimeError(f"{path} answered {response.status}")
                answered += 1
        return answered

    with ThreadPoolExecutor(clients) as pool:
        total = sum(pool.map(ask, range(clients)))
    return total / (time.perf_counter() - started)
