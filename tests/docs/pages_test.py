"""The manual's C++ comes from files that the tests compile and run, and its links resolve."""

import re
import tempfile
import unittest
from pathlib import Path

from manual import PAGES, ROOT, anchors, blocks, broken_links, is_excerpt, links, read

EXAMPLES = ROOT / "apps/examples"


def files(folder, *patterns):
    return [path for pattern in patterns for path in folder.rglob(pattern)]


class Pages(unittest.TestCase):
    def test_each_cpp_block_is_an_excerpt_of_an_example_or_a_test(self):
        sources = [read(path) for folder in (EXAMPLES, ROOT / "tests")
                   for path in files(folder, "*.cpp", "*.hpp")]
        found = [(page, block) for page in PAGES for block in blocks(read(page), "cpp", "c++")]
        self.assertTrue(found)
        for page, block in found:
            with self.subTest(page=page.name):
                self.assertTrue(any(is_excerpt(block, source) for source in sources),
                                f"no file in apps/examples or tests has these lines:\n{block}")

    def test_some_test_names_each_example(self):
        tests = "".join(map(read, files(ROOT / "tests", "*.cpp", "*.py", "*.cmake", "*.txt")))
        unnamed = [path.name for path in files(EXAMPLES, "*.cpp")
                   if not re.search(rf'("|example_){path.stem}\b', tests)]
        self.assertEqual(unnamed, [])

    def test_each_link_resolves(self):
        for page in PAGES:
            with self.subTest(page=page.name):
                self.assertEqual(broken_links(page), [])

    def test_the_readme_links_every_page(self):
        linked = {ROOT / link.partition("#")[0] for link in links(read(PAGES[0]))}
        self.assertEqual([page.name for page in PAGES[1:] if page not in linked], [])

    def test_the_readme_starts_with_a_whole_program_of_under_25_lines(self):
        program = blocks(read(PAGES[0]), "cpp")[0]
        self.assertEqual(program, read(EXAMPLES / "start/first_program.cpp"))
        self.assertLess(len(program.splitlines()), 25)


class Checks(unittest.TestCase):
    def test_an_excerpt_is_whole_lines_in_order(self):
        source = "f() {\n  a();\n\n  b();\n  c();\n}\n"
        for block in ("a();\nb();\n", "a();\n// ...\nc();\n", "  c();\n// ...\n"):
            self.assertTrue(is_excerpt(block, source), block)
        for block in ("a()\n", "a();\nc();\n", "c();\n// ...\na();\n", "a();\n// ...\na();\n"):
            self.assertFalse(is_excerpt(block, source), block)

    def test_anchors_are_githubs(self):
        text = "# `pk::io`, at last\n```sh\n# no\n```\n## Use\n## Use\n"
        self.assertEqual(anchors(text), {"pkio-at-last", "use", "use-1"})

    def test_broken_links_are_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "a.md"
            page.write_text("# Top\n[`a`](a.md#top) [b](#top) [c](https://example.org) `f[0](x)`\n"
                            "[d](b.md) [e\nf](a.md#end) ![g](g.png)\n[h]: h.md\n")
            self.assertEqual(broken_links(page), ["b.md", "a.md#end", "g.png", "h.md"])


if __name__ == "__main__":
    unittest.main()
