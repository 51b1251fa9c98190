"""The manifests' user has the rights that docs/operations.md gives, and no others."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def rights(rule):
    return {word for word in rule.split() if re.match(r"[-+~&%(]|reset[ck]|all|nopass", word)}


class AclTest(unittest.TestCase):
    def test_the_rights_are_the_same(self):
        blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs/operations.md").read_text(), re.MULTILINE | re.DOTALL)
        # A rule goes on in the indented lines below it.
        rules = re.findall(r"^(?:ACL SETUSER|user) locker (.*(?:\n .*)*)", "".join(blocks), re.MULTILINE)
        deployed = re.search(
            r"^user locker (.*)", (ROOT / "deploy/kubernetes/node/users.acl").read_text(), re.MULTILINE
        )
        self.assertIn("+evalsha", rights(deployed[1]))
        self.assertEqual(rights(deployed[1]), rights(" ".join(rules)))


if __name__ == "__main__":
    unittest.main()
