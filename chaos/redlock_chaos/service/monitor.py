"""The writes of one node, in the order in which it runs them.

MONITOR shows every command, those inside scripts too, but not its result. So the same connection also subscribes to the
event `set`, which comes just before a SET that took effect.
"""

import re
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..common import PATIENCE, expect

REQUESTS = b"HELLO 3\r\nCONFIG SET notify-keyspace-events E$\r\nSUBSCRIBE __keyevent@0__:set\r\nMONITOR\r\n"
WRITE = re.compile(rb'\] "(SET|DEL|PEXPIRE|Z(?:ADD|REM)(?=" "[^\r]*?__redlock__:(?:readers:|notes")))" ([^\r]*)')
WORD = re.compile(rb'"([^"\\]*(?:\\.[^"\\]*)*)"')


@dataclass(frozen=True, slots=True)
class Write:
    time: float  # On the node's wall clock.
    command: str
    words: list[str]  # Each byte is one letter.
    failed: bool  # Only a SET can.


class Decoder:
    def __init__(self) -> None:
        self._rest = b"\r\n"

    def feed(self, chunk: bytes) -> Iterator[Write]:
        data = self._rest + chunk
        # An event stays in the buffer until the line of its SET is whole.
        last_line = data.rfind(b"\n+", 0, max(data.rfind(b"\r\n"), 0))
        end = data.index(b"\r\n", last_line) if last_line >= 0 else 0
        self._rest = data[end:]
        for match in WRITE.finditer(data, 0, end):
            line = data.rfind(b"\n", 0, match.start()) + 1
            words = [word.decode("unicode_escape") for word in WORD.findall(match[2])]
            key = words[0].encode("latin-1")
            failed = match[1] == b"SET" and not data.endswith(b":set\r\n$%d\r\n%s\r\n" % (len(key), key), 0, line)
            yield Write(float(data[line + 1 : data.index(b" ", line)]), match[1].decode(), words, failed)


class Monitor:
    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(PATIENCE)
        self._socket.connect(str(path))
        self._socket.sendall(REQUESTS)
        self._decoder = Decoder()
        self.is_open = True
        self.is_behind = False  # The last read was so large that more is probably waiting.
        answers = b""
        while answers.count(b"+OK\r\n") < 2:
            letter = self._socket.recv(1)  # The first writes may follow at once.
            answers += letter
            expect(letter and b"\n-" not in b"\n" + answers, "the nodes must allow CONFIG, MONITOR and SUBSCRIBE")
        self._socket.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> Iterator[Write]:
        """What has arrived, up to a megabyte."""
        try:
            chunk = self._socket.recv(1 << 20)
        except ConnectionError:
            chunk = b""
        self.is_behind = len(chunk) > 16_384
        if not chunk:
            self.close()
        return self._decoder.feed(chunk)

    def close(self) -> None:
        self.is_open = False
        self._socket.close()
