"""stock.py [BUG|check]: sells two items until SIGTERM, or checks the books. The data is in Redis at STOCK_DATABASE.

no-fence       The database is shown no fence.
late-fence     It is shown the fence only at the write.
unavailable    When the nodes cannot answer, the sale goes on with no lock.
double-pay     An order that is tried again is paid again.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

import libredlock
import redis

HERE = Path(__file__).resolve().parent
ITEMS = ("stock:0", "stock:1")
BUG = sys.argv[1] if len(sys.argv) > 1 else ""

script = redis.Redis.from_url(f"redis://{os.environ['STOCK_DATABASE']}", decode_responses=True).register_script(
    (HERE.parents[2] / "kit/redis.lua").read_text() + (HERE / "stock.lua").read_text()
)


def step(*words):
    return script(args=words)


def sell(order, item, fence):
    left = int(step("read", item, "" if BUG in ("no-fence", "late-fence") else fence))
    time.sleep(0.002)  # Works out the price.
    step("sell", item, "" if BUG == "no-fence" else fence, order, left - 1, "" if BUG == "double-pay" else order)
    time.sleep(0.002)  # Sends the receipt.


def serve(client, order):
    """False if the order must be tried again."""
    item = ITEMS[int(order) % len(ITEMS)]
    try:
        with client.lock(item, wait=0.5, fenced=True) as lease:
            sell(order, item, lease.fence)
    except libredlock.Unavailable:
        if BUG != "unavailable":
            return False
        sell(order, item, "")
    except (libredlock.Busy, libredlock.Lost, libredlock.Overloaded):
        return False
    except redis.ResponseError as error:
        if "RL001" not in str(error):
            raise
        print(f"order {order}: the database refused a stale fence", flush=True)
        return False
    return True


def main():
    if BUG == "check":
        sys.exit("\n".join(step("audit", *ITEMS)) or None)
    stops = []
    signal.signal(signal.SIGTERM, lambda *_: stops.append(True))
    replica = os.environ["REDLOCK_REPLICA"]
    with libredlock.Client.from_env() as client:
        while not stops:
            if serve(client, step("take_order", replica)):
                step("finish_order", replica)
            time.sleep(random.uniform(0, 0.2))


main()
