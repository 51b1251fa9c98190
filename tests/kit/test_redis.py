"""The kit for data in Redis. Each test's script has the kit in front, as a user's has."""

import concurrent.futures
import os
import subprocess
import uuid

import pytest
import redis
from support import AWKWARD_TEXTS, DAY, PATIENCE, ROOT, blocks_of, fence_at, server

KIT = (ROOT / "kit/redis.lua").read_text()
FENCES, USED, KEYS = (f"__redlock_kit__:{name}" for name in ("fences", "used", "keys"))
OLD, NOW = fence_at(-30 * DAY), fence_at(0)


class Store(redis.Redis):
    def __init__(self, folder, **options):
        super().__init__(unix_socket_path=f"{folder}/redis.sock", decode_responses=True, **options)
        self.folder = folder

    def run(self, script, *arguments):
        return self.eval(KIT + script, 0, *arguments)

    def call(self, *arguments):
        return self.run("return redlock_call(unpack(ARGV))", *arguments)

    def enter(self, name, fence):
        assert self.run("return redlock_enter(ARGV[1], ARGV[2])", name, fence)

    def pay_once(self, key):
        return bool(self.run("return redlock_once(ARGV[1], function() redis.call('INCR', 'paid') end)", key))

    def prune(self, what="fences", days=7):
        return self.run(f"return redlock_prune_{what}(ARGV[1])", days * DAY)

    def backdate(self, days):
        """Makes each entry that much older, but leaves no name older than its fence."""
        for key in (USED, KEYS):
            for member, time in self.zrangebyscore(key, 0, "(+inf", withscores=True):
                self.zadd(key, {member: int(max(time - days * DAY * 1e6, self.zscore(FENCES, member) or 0))})

    def names(self):
        return sorted(filter(None, self.zrange(FENCES, 0, -1)))


def refused(words):
    return pytest.raises(redis.ResponseError, match=words)


@pytest.fixture(scope="module")
def folder():
    with server("redis.sh", ["127.0.0.1", "0"], lambda folder: Store(folder).ping(), redis.ConnectionError) as folder:
        yield folder


@pytest.fixture
def store(folder):
    with Store(folder) as store:
        store.flushall()
        store.config_set("maxmemory", 0)
        store.config_set("maxmemory-policy", "noeviction")
        yield store


def test_an_equal_or_larger_fence_passes_and_a_smaller_one_writes_nothing(store):
    for fence in (5, 5, NOW, 2**53 - 2, 2**53 - 1):
        assert store.call("a", fence, "SET", "balance", fence) == "OK"
        with refused(rf'RL001 stale fence {fence - 1} for "a".* redlock raise-fences {fence}\b'):
            store.call("a", fence - 1, "SET", "balance", 0)
        assert store.get("balance") == str(fence)
    store.enter("b", 1)
    assert store.run("return redlock_highest_fence()") == 2**53 - 1


def test_a_guarded_command_gives_its_own_reply_or_error(store):
    assert store.call("a", 1, "GET", "list") is None
    assert store.call("a", 1, "RPUSH", "list", "x", "y") == 2
    assert store.call("a", 1, "LRANGE", "list", 0, -1) == ["x", "y"]
    with refused("WRONGTYPE"):
        store.call("a", 1, "GET", "list")


def deposits(call):
    """Gives the lost amount and who was refused, for each order of two holders' reads and writes."""
    for turns in ("1122", "1212", "1221", "2112", "2121", "2211"):
        call(9, "SET", turns, 0, name="setup")
        read, paid, stale = {}, 0, set()
        for fence in map(int, turns):
            try:
                if fence not in read:
                    read[fence] = int(call(fence, "GET", turns, name=turns))
                elif fence not in stale:
                    call(fence, "SET", turns, read[fence] + fence, name=turns)
                    paid += fence
            except redis.ResponseError as error:
                assert "RL001" in str(error)
                stale.add(fence)
        yield paid - int(call(9, "GET", turns, name="setup")), *stale


def test_no_update_is_lost_and_only_the_old_holder_is_refused(store):
    assert set(deposits(lambda fence, *command, name: store.call(name, fence, *command))) == {(0,), (0, 1)}


def test_the_control_without_the_kit_loses_the_successors_update(store):
    assert (2,) in deposits(lambda _, *command, name: store.execute_command(*command))


def test_several_names_are_entered_all_or_none(store):
    enter_all = "return redlock_enter_all({'a', 'm', 'z'}, ARGV[1])"
    store.enter("m", 5)
    with refused('RL001 .*"m"'):
        store.run(enter_all, 4)
    assert store.names() == ["m"]
    store.run(enter_all, 6)
    for name in "amz":
        with refused("RL001"):
            store.enter(name, 5)


def test_a_crowd_pays_each_key_once(store):
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(store.pay_once, [str(turn // 4) for turn in range(200)])) == 50
    assert store.get("paid") == "50"
    assert [store.run("return redlock_once(ARGV[1])", key) for key in ("0", "new", "new")] == [None, 1, None]


def test_work_that_failed_half_way_is_not_repeated_until_someone_has_looked(store):
    with refused("broken"):
        store.run("redlock_once('order', function() redis.call('INCR', 'paid') error('broken') end)")
    assert store.prune("keys", days=0) == 0
    with refused(f"RL003 .*ZREM .*{KEYS}"):
        store.pay_once("order")
    store.decr("paid")
    store.zrem(KEYS, "order")
    assert (store.pay_once("order"), store.get("paid")) == (True, "1")


def test_names_and_keys_stay_text(store):
    texts = [*AWKWARD_TEXTS, "a\0", "a\0b"]
    for place, text in enumerate(texts):
        store.enter(text, 100 - place)
        assert store.pay_once(text)
    for place, text in enumerate(texts):
        assert not store.pay_once(text)
        with refused("RL001"):
            store.enter(text, 99 - place)
    assert store.names() == sorted(texts)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        *((f"redlock_enter({name}, 1)", "4096 bytes") for name in ("nil", "''", "7", "('x'):rep(4097)")),
        *((f"redlock_enter('a', {fence})", "fenced lease") for fence in ("nil", "''", 0, 1.5, "'1.7e+15'", 2**53)),
        *((f"redlock_enter_all({names}, 1)", "1000 strings") for names in ("'a'", "{}")),
        ("redlock_enter_all({'a', ''}, 1)", "4096 bytes"),
        ("redlock_once('')", "4096 bytes"),
        ("redlock_once('a', 'work')", "a function"),
        ("redlock_call('a', 1)", "a command"),
        ("redlock_prune_fences(-1)", "whole seconds"),
        ("redlock_prune_keys()", "whole seconds"),
        ("redis.setresp(3) redlock_enter('a', 1)", "setresp"),
        ("redis.setresp(3) redlock_once('a')", "setresp"),
    ],
)
def test_bad_input_is_refused(store, script, words):
    with refused(f"22023 .*{words}"):
        store.run(script)
    assert (store.names(), store.exists(KEYS)) == ([], 0)


def test_a_server_that_may_evict_the_kits_keys_is_refused(store):
    store.config_set("maxmemory", "1gb")
    store.config_set("maxmemory-policy", "allkeys-lru")
    for call in (lambda: store.enter("a", 1), lambda: store.pay_once("key")):
        with refused("RL004 .*noeviction"):
            call()
    store.config_set("maxmemory-policy", "volatile-lru")
    store.enter("a", 1)


def test_a_full_server_refuses_work_and_can_be_pruned(store):
    grow_old(store, {"a": OLD})
    store.config_set("maxmemory", 1)
    with refused("OOM|maxmemory"):
        store.call("b", NOW, "DEL", "anything")
    assert (store.prune(), store.names()) == (1, ["today"])


def grow_old(store, fences):
    """Enters these names 30 days ago, and the name "today" now."""
    for name, fence in fences.items():
        store.enter(name, fence)
    store.backdate(30)
    store.enter("today", NOW)


def test_a_pruned_name_still_refuses_its_stale_holder(store):
    grow_old(store, {"a": OLD, "b": OLD + 5, "leader": OLD})
    store.enter("leader", OLD)
    assert (store.prune(), store.prune(), store.names()) == (2, 0, ["leader", "today"])
    store.enter("leader", OLD)
    assert store.prune(days=0) == 2
    for name in ("a", "b", "never seen"):
        with refused(f"RL001 .*raise-fences {NOW}"):
            store.enter(name, NOW - 1)
        store.enter(name, NOW)


def test_the_floor_never_falls(store):
    grow_old(store, {"leader": OLD, "b": OLD + 5})
    store.enter("leader", OLD)
    assert store.prune() == 1
    store.zadd(USED, {"leader": OLD})
    assert store.prune() == 1
    with refused("RL001"):
        store.enter("b", OLD + 4)


@pytest.mark.parametrize("raised_to", [OLD + 1, fence_at(365 * DAY)], ids=["slow-nodes", "far-ahead"])
def test_fences_that_count_up_after_a_raise_do_not_shut_out_new_names(store, raised_to):
    for name, fence in {"before": OLD - 8 * DAY * 10**6, "busy": raised_to + 500, "quiet": raised_to + 2}.items():
        store.enter(name, fence)
    store.backdate(30)
    assert (store.prune(), store.names()) == (1, ["busy", "quiet"])
    store.enter("new", raised_to + 1)


def test_fences_from_the_future_do_not_shut_out_other_names(store):
    store.enter("far", fence_at(100 * DAY))
    store.enter("farther", fence_at(200 * DAY))
    assert store.prune(days=0) == 0
    store.enter("new", NOW)


def test_a_pruned_key_is_new_again(store):
    store.pay_once("old")
    store.backdate(30)
    store.pay_once("recent")
    assert store.prune("keys") == 1
    assert [store.pay_once(key) for key in ("old", "recent")] == [True, False]


def test_a_call_prunes_at_most_a_thousand_entries(store):
    store.run("for i = 1, 1001 do redlock_enter('name' .. i, 1) redlock_once('key' .. i) end")
    for what in ("fences", "keys"):
        assert [store.prune(what, days=0) for _ in range(3)] == [1000, 1, 0]


def test_the_manuals_script_runs_with_the_manuals_rights(store):
    [script] = blocks_of("fences.md", "lua")
    [rights] = blocks_of("fences.md", "text")
    user = uuid.uuid4().hex
    store.execute_command("ACL", "SETUSER", user, "on", ">secret", "~stock:*", "+eval", "+decrby", *rights.split())
    with Store(store.folder, username=user, password="secret") as app:
        sell = [KIT + script, 1, "stock:7"]
        assert [app.eval(*sell, 5, order) for order in ("first", "first", "second")] == [1, None, 1]
        with refused("RL001"):
            app.eval(*sell, 4, "third")
        assert (store.get("stock:7"), app.prune(days=0), app.prune("keys", days=0)) == ("-2", 1, 2)

        store.flushall()
        store.execute_command("ACL", "SETUSER", user, "-info")
        with refused("RL004 .*INFO"):
            app.enter("a", 1)


def test_the_manuals_plain_command_runs(store):
    [commands] = [block for block in blocks_of("fences.md", "sh") if "redlock_call" in block]
    stand_ins = 'redlock() { cat "$KIT"; }; redis-cli() { command redis-cli -s "$SOCKET" "$@"; }\n'
    places = {"KIT": ROOT / "kit/redis.lua", "SOCKET": f"{store.folder}/redis.sock"}
    for fence, status in ((5, 0), (4, 1)):
        environment = {**os.environ, **places, "REDLOCK_FENCE": str(fence)}
        result = subprocess.run(["bash", "-c", stand_ins + commands], env=environment, timeout=PATIENCE)
        assert (result.returncode, store.get("stock:7")) == (status, "-1")
