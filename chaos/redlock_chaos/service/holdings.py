"""Who holds what, from the nodes' writes alone. docs/format.md describes the keys.

A lease is a token that a quorum of the nodes keeps. Every doubt shortens it, so that two leases which overlap here did.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Container

from ..common import NODES, expect
from ..leases import Lease
from .attempt import Attempt, Vote, process_of
from .monitor import Write

TOKEN = re.compile(r"[0-9a-f]{32}:[^:]*:\d+:\d+")
SIDE_KEY = re.compile(r".*?__redlock__:(record:|readers:|permit:|notes$|)(.*)", re.DOTALL)

COUNTED_SHARE = 0.9  # Of a ttl. By default a holder gives its lease up before the last tenth.
MAX_GRANTS = 500_000
LATEST_GRANTS = 1000
REPORT_SECONDS = 10.0  # How far one node's reports may be behind another's.


class Holdings:
    def __init__(self, max_ttl: float, owner_of: Callable[[str, int], str]) -> None:
        """`owner_of` names the replica, from the host and the process id in a token."""
        self.max_ttl = max_ttl  # These two are what the clients' notes say, since a service may choose its own.
        self._has_guard = True
        self._owner_of = owner_of
        self._intact_since = dict.fromkeys(NODES, -math.inf)
        self._heard_since = dict.fromkeys(NODES, -math.inf)
        self._tokens: dict[str, dict[str, str]] = {}  # What each key holds, by node.
        self._attempts: dict[tuple[str, str], Attempt] = {}  # By key and token, while they may still change.
        self._live: dict[Attempt, None] = {}  # Those that were granted and may be held, oldest first.
        self._last_owners: dict[str, str] = {}  # By key.
        self.contended: set[str] = set()  # The keys that have had several owners.
        self.grants: list[Attempt] = []

    def add(self, node: str, at: float, write: Write) -> None:
        words = write.words
        side = SIDE_KEY.match(words[0])
        kind, key = (side[1], side[2]) if side and side[1] != "permit:" else ("lock", words[0])
        match write.command, kind:
            case "SET", "lock" if not write.failed and "PX" in words[2:-1] and TOKEN.fullmatch(words[1]):
                self._tokens.setdefault(key, {})[node] = words[1]
                self._keep(node, at, key, words[1], int(words[words.index("PX", 2) + 1]) / 1000)
            case "PEXPIRE", "lock" if token := self._token_in(node, key):
                if self._attempt(key, token).released == math.inf:
                    self._keep(node, at, key, token, int(words[1]) / 1000)
            case "SET", "record:" if attempt := self._attempts.get((key, words[1].partition(" ")[0])):
                self._set_record(attempt, node, at, write.failed)
            case "DEL", _:
                for each in words:
                    self._delete(node, at, each)
            case "ZADD", "readers:" if TOKEN.fullmatch(words[-1]):
                self._keep(node, at, key, words[-1], int(words[-2]) / 1000 - write.time, is_shared=True)
            case "ZREM", "readers:":
                self._release(node, at, key, words[1])
            case "ZADD", "notes":
                fields = words[-1].split()
                self.max_ttl, self._has_guard = int(fields[1]) / 1000, "unguarded" not in fields[5:]

    def held(self, moment: float) -> list[Attempt]:
        """The oldest first. The moments of successive calls must not go back."""
        for attempt in [each for each in self._live if not each.is_held(moment)]:
            del self._live[attempt]
        return list(self._live)

    def usual_hold(self, key: str) -> float | None:
        """Of the latest leases on that key, or else on any. It is the lower quartile, since a delay only adds."""
        latest = self.grants[-LATEST_GRANTS:]
        for among in ([each for each in latest if each.key == key], latest):
            if holds := [each.released - each.granted for each in among[-25:] if each.releases]:
                return sorted(holds)[len(holds) // 4]
        return None

    def trusted_from(self, node: str) -> float:
        """No client counts the node's vote before this, though the node may take its keys."""
        return max(self._heard_since[node], self._intact_since[node] + (self.max_ttl if self._has_guard else 0))

    def leases(self) -> list[Lease]:
        return sorted((lease for each in self.grants for lease in each.leases()), key=lambda lease: lease.granted)

    # Faults that take keys away with no write to show it.

    def forget(self, node: str, at: float, paused: Container[str]) -> None:
        """From now until `resume`, the node's keys may vanish, and its writes may go unseen."""
        self._heard_since[node] = math.inf
        for attempt in self._attempts.values():
            if vote := attempt.vote_at(node, at):
                vote.is_forgotten = True
        self.end_forgotten(at, paused)

    def resume(self, node: str, at: float) -> None:
        self._heard_since[node] = at

    def start_guard(self, node: str, at: float) -> None:
        self._intact_since[node] = at
        for tokens in self._tokens.values():
            tokens.pop(node, None)

    def end_forgotten(self, at: float, paused: Container[str]) -> None:
        """The release of a vanished key leaves no trace. So it counts on only while its holder cannot act."""
        for attempt in self._attempts.values():
            for vote in attempt.votes:
                if vote.is_forgotten and attempt.owner not in paused:
                    vote.end = min(vote.end, at)

    def tidy(self, moment: float) -> None:
        """Lets go of what can no longer change."""
        for attempt in list(self._attempts.values()):
            end = min(attempt.released, max((vote.end for vote in attempt.votes), default=-math.inf))
            if end < moment - REPORT_SECONDS:
                del self._attempts[attempt.key, attempt.token]

    def _attempt(self, key: str, token: str, is_shared: bool = False) -> Attempt:
        if (key, token) not in self._attempts:
            self._attempts[key, token] = Attempt(key, token, self._owner_of(*process_of(token)), is_shared)
        return self._attempts[key, token]

    def _token_in(self, node: str, key: str) -> str | None:
        """A renewal can set the key of a restarted node before that node is heard. It then has what the others have."""
        tokens = self._tokens.get(key)
        if not tokens:
            return None
        if node not in tokens:
            tokens[node] = Counter(tokens.values()).most_common(1)[0][0]
        return tokens[node]

    def _keep(self, node: str, at: float, key: str, token: str, ttl: float, is_shared: bool = False) -> None:
        attempt = self._attempt(key, token, is_shared)
        attempt.releases.pop(node, None)  # The renewal of a handle deletes its key, and sets it again.
        if at < self.trusted_from(node):
            return
        end = at + COUNTED_SHARE * min(ttl, self.max_ttl)
        if vote := attempt.vote_at(node, at):
            vote.written, vote.end, vote.is_forgotten = at, end, False
        else:
            attempt.votes.append(Vote(node, at, at, end))
        if attempt not in self._live and (stretch := next(attempt.stretches(), None)):
            self._live[attempt] = None
            if attempt.granted == math.inf:
                self._grant(attempt, stretch[0])

    def _grant(self, attempt: Attempt, at: float) -> None:
        expect(len(self.grants) < MAX_GRANTS, f"one scenario takes {MAX_GRANTS:,} grants at most: shorten --duration")
        attempt.granted = at
        self.grants.append(attempt)
        if self._last_owners.setdefault(attempt.key, attempt.owner) != attempt.owner:
            self.contended.add(attempt.key)

    def _set_record(self, attempt: Attempt, node: str, at: float, failed: bool) -> None:
        """A plain acquire can get the key and be refused by another lease's record, which is a no from this node."""
        if not failed:
            attempt.releases.pop(node, None)
        elif vote := attempt.vote_at(node, at):
            attempt.votes.remove(vote)

    def _delete(self, node: str, at: float, key: str) -> None:
        """A lease is also over if only its record goes, as when its key is to stay for a while."""
        side = SIDE_KEY.match(key)
        is_record = side is not None and side[1] == "record:"
        key = side[2] if side and is_record else key
        if token := self._tokens.get(key, {}).get(node):
            self._release(node, at, key, token)
            if not is_record:
                del self._tokens[key][node]
                if not self._tokens[key]:
                    del self._tokens[key]

    def _release(self, node: str, at: float, key: str, token: str) -> None:
        """What is deleted after its time was only cleaned up, and the lease may go on without that node."""
        attempt = self._attempts.get((key, token))
        if attempt and (vote := attempt.vote_at(node, at)) and not vote.is_forgotten:
            attempt.releases.setdefault(node, at)
