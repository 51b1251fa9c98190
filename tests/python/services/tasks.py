"""A Celery application that opens its client at import."""

import os

import libredlock
from celery import Celery

app = Celery(broker=os.environ["BROKER"], backend=os.environ["BROKER"])
client = libredlock.Client.from_env()
lock = client.lock(os.environ["LOCK_NAME"], wait=60, fenced=True)


@app.task(name="work")
@lock
def work(number):
    return number, lock.lease.fence, os.getpid()
