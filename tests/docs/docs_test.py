"""The manual's C and C++ are quoted from files that the build in argv[1] compiles, and its links lead somewhere."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def unindented(code):
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines())


def includes(path):
    return re.findall(r'#include "(.+)"', path.read_text())


def built_code():
    """The compiled examples and tests, and the headers beside them that they include."""
    commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    sources = {Path(command["file"]).resolve() for command in commands}
    sources |= {Path(name).resolve() for unit in sources if unit.parent.name == "Unity" for name in includes(unit)}
    sources = {path for path in sources if {ROOT / "examples", ROOT / "tests"} & set(path.parents)}
    headers = {path.parent / Path(name).name for path in sources for name in includes(path)}
    return [unindented(path.read_text()) for path in sources | headers if path.exists()]


def unbuilt_blocks(page, code):
    blocks = [block for language, block in FENCE.findall(page.read_text()) if language.strip() in ("c", "cpp", "c++")]
    return [block for block in blocks if not any(unindented(block) in file for file in code)]


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield link


class DocsTest(unittest.TestCase):
    def test_every_page(self):
        self.assertTrue(PAGES)
        code = built_code()
        for page in PAGES:
            with self.subTest(f"{page.name}: C++ that is in no built example or test"):
                self.assertEqual(unbuilt_blocks(page, code), [])
            with self.subTest(f"{page.name}: broken links"):
                self.assertEqual(list(broken_links(page)), [])

    def test_the_guides_fence_scripts_are_those_that_a_test_runs(self):
        section = (ROOT / "docs/guide.md").read_text().split("## Protect money with the fence")[1].split("\n## ")[0]
        blocks = dict(FENCE.findall(section))
        for language, file in (("python", "settle.py"), ("sh", "settle.sh")):
            self.assertIn(unindented(blocks[language]), unindented((ROOT / "examples/settlement" / file).read_text()))

    def test_examples_are_safe_to_copy(self):
        examples = [*PAGES, *ROOT.glob("examples/*/*.[ch]pp")]
        # A default would turn a forgotten `.fenced` into writes that no fence protects.
        self.assertEqual([path.name for path in examples if "fence().value_or" in path.read_text()], [])
        # A hold above the default max_ttl keeps the process alive after its command.
        holds = re.findall(r"redlock run .*--hold-at-least (\d+)([sm])", "".join(page.read_text() for page in PAGES))
        self.assertLessEqual(max(int(count) * {"s": 1, "m": 60}[unit] for count, unit in holds), 60)

    def test_the_checks_find_mistakes(self):
        page = Path(self.enterContext(tempfile.TemporaryDirectory())) / "page.md"
        page.write_text(
            "# A `title`\n[a](#a-title) [b](page.md#gone) [c](gone.md) [d](https://example.com)\n"
            "```cpp\na();\nb();\n```\n```cpp\nb();\na();\n```\n"
        )
        self.assertEqual(list(broken_links(page)), ["page.md#gone", "gone.md"])
        self.assertEqual(unbuilt_blocks(page, [unindented("{\n  a();\n  b();\n}")]), ["b();\na();\n"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
