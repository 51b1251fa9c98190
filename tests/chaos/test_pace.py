"""How the links are slowed for a service that is too fast to follow."""

import unittest
from unittest import mock

from redlock_chaos.service.pace import LINK_DELAY, Pace


class Links:
    usual_delay = LINK_DELAY

    def set_usual_delay(self, seconds):
        self.usual_delay = seconds


class Pacing(unittest.TestCase):
    def delays(self, *busy_shares):
        with mock.patch("redlock_chaos.service.pace.now", return_value=0) as clock:
            links = Links()
            pace = Pace(links, lambda _: None)
            for share in busy_shares:
                clock.return_value += 1
                pace.add_work(share)
                yield round(links.usual_delay * 1000)

    def test_the_delay_doubles_while_we_are_busy_up_to_its_limit(self):
        self.assertEqual(list(self.delays(0.4, 0.6, 0.4, 1, 1, 1, 1)), [2, 4, 4, 8, 16, 32, 32])
