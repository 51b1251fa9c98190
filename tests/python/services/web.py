"""A web service that opens its client at import."""

import os

import libredlock
from libredlock.prometheus import Collector
from prometheus_client import CollectorRegistry, make_wsgi_app

client = libredlock.Client.from_env()
lock = client.lock(os.environ["LOCK_NAME"], wait=60, fenced=True)
registry = CollectorRegistry()
registry.register(Collector(client))


@lock
def work():
    return f"{lock.lease.fence} {os.getpid()}"


def app(environment, start_response):
    path = environment["PATH_INFO"]
    if path == "/metrics":
        return make_wsgi_app(registry)(environment, start_response)
    body = work() if path == "/work" else str(client.stats().waiting)
    start_response("200 OK", [])
    return [body.encode()]
