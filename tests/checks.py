"""Assertions that many tests share."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier


def refusal(response):
    """The status and code of a reply, having checked that it is a whole problem document."""
    assert response.headers.get("Content-Type") == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["title"]
    assert problem["detail"]
    return response.status_code, problem["code"]


def at_once(*calls):
    """Starts the calls together, and returns their results."""
    barrier = Barrier(len(calls))

    def run(call):
        barrier.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
