"""The script on trails that are damaged, incomplete or from machines whose clocks differ."""

import json
import unittest

from table import TableTest


def line(second, event, token, **fields):
    record = {"time_us": second * 10**6, "event": event, "host": "web", "pid": 7, "kind": "exclusive", "names": ["a"]}
    record |= {"permits": [], "token": token, "previous_token": "", "fence": 5, "context": "", "loss": None}
    return json.dumps({**record, "error": None, "duration_us": 0, **fields}) + "\n"


ACQUIRED, RELEASED = line(1, "acquired", "t1"), line(2, "released", "t1")


class ScriptTest(TableTest):
    def trail(self, text, name="trail"):
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def test_a_lease_is_one_row_however_the_file_was_saved(self):
        whole = ACQUIRED + line(1, "acquire_failed", "") + line(1, "renewal_failed", "t1") + RELEASED
        for text in (whole, whole.rstrip(), "\ufeff" + whole.replace("\n", "\r\n \r\n"), RELEASED + whole + whole):
            [row] = self.rows(self.trail(text))
            self.assertEqual(
                " ".join(vars(row).values()),
                "1970-01-01T00:00:01.000000Z 1970-01-01T00:00:02.000000Z web:7 t1 exclusive 5 'a' '' released",
            )

    def test_a_torn_last_line_is_left_out_with_a_warning(self):
        for length in (1, 20, len(RELEASED) - 2):
            trail = self.trail(ACQUIRED + RELEASED[:length])
            self.assertEqual([row.until for row in self.rows(trail)], ["?"])
            self.assertIn("line 2: this last line is cut short", self.run_script(trail)[2])

    def test_any_other_bad_line_is_named_and_no_table_is_printed(self):
        for bad, words in (
            (RELEASED[:20] + "\n", "not JSON"),
            ("the end", "not JSON"),
            ("[]\n", "'time_us' is missing"),
            ("[" * 100_000 + "\n", "recursion"),
            (line(2, "released", None), "'token' is missing, or has the wrong type"),
            (line(2, "released\x1b[2J", "t1"), "no known event"),
            (line(10**30, "released", "t1"), "too large"),
            (line(2, "released", "t1", names=[3]), "neither a string nor"),
            (line(2, "released", "t1", context=[256]), "range"),
        ):
            status, output, errors = self.run_script(self.trail(ACQUIRED + bad))
            self.assertEqual((status, output), (1, ""))
            self.assertRegex(errors, f"^error: .*trail, line 2: .*{words}.*Restore that line")

    def test_a_missing_file_is_named(self):
        status, _, errors = self.run_script(self.folder / "gone\x1b")
        self.assertEqual(status, 1)
        self.assertRegex(errors, r"^error: cannot read .*gone\\x1b")

    def test_every_field_stays_text(self):
        text = "\x1b[2J\n\x9b\u202e\ud800"
        trail = self.trail(line(1, "lost", text, host=text, kind=text, permits=[text], loss=text))
        self.assertEqual([row.end for row in self.rows(trail)], [r"lost (\x1b[2J\n\x9b\u202e\ud800)"])

    def test_the_first_end_counts_and_a_missing_start_is_shown(self):
        [row] = self.rows(self.trail(line(3, "released", "t1", error="lost") + line(2, "lost", "t1", loss="taken")))
        self.assertEqual((row.start, row.until, row.end), ("?", "1970-01-01T00:00:02.000000Z", "lost (taken)"))

    def test_tokens_link_a_hand_over_to_a_machine_whose_clock_is_behind(self):
        giver = self.trail(ACQUIRED + RELEASED + line(2, "detached", "t2", previous_token="t1"))
        taker = self.trail(line(0, "acquired", "t3", previous_token="t2"), "taker")
        ends = {row.token: row.end for row in self.rows(taker, giver)}
        self.assertEqual((ends["t1"], ends["t2"]), ("handed over to t2", "handed over to t3"))

    def test_a_handle_that_nobody_adopts_lasts_as_long_as_its_best_renewal(self):
        validities = {2: 9, 5: 30, 6: 1}
        renewals = [line(second, "detached", "t2", duration_us=left * 10**6) for second, left in validities.items()]
        [row] = self.rows(self.trail("".join(renewals)))
        self.assertEqual((row.start[17:19], row.until[17:19], row.end), ("02", "35", "not adopted: valid until then"))


if __name__ == "__main__":
    unittest.main()
