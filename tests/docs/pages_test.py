"""The manual is short, its code and figures come from their sources, and its links resolve."""

import re
import runpy
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

from manual import (FENCE, PAGES, ROOT, anchors, blocks, broken_links, commands, is_excerpt, links,
                    read)

EXAMPLES = ROOT / "apps/examples"
FIGURES = SimpleNamespace(**runpy.run_path(ROOT / "scripts/lib/figures.py"))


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

    def test_the_site_lists_every_page(self):
        listed = re.findall(r"\S+\.md", read(ROOT / "mkdocs.yml"))
        self.assertEqual([page.name for page in PAGES if str(page.relative_to(ROOT)) not in listed],
                         [])

    def test_each_page_that_a_source_names_exists(self):
        for folder in ("apps", "bench", "io", "src"):
            for path in files(ROOT / folder, "*.[ch]pp", "*.txt"):
                for page in re.findall(r"docs/\w+\.md", read(path)):
                    self.assertTrue((ROOT / page).exists(), f"{path} names {page}")

    def test_it_has_under_16000_words(self):
        words = sum(len(read(page).split()) for page in PAGES if page.name != "CONTRIBUTING.md")
        self.assertLess(words, 16_000)

    def test_no_command_hides_in_a_block_that_is_not_run(self):
        for page in PAGES:
            with self.subTest(page=page.name):
                self.assertLessEqual({language for language, _ in FENCE.findall(read(page))},
                                     {"sh", "console", "cpp", "text"})
                self.assertNotRegex(FENCE.sub("code", read(page)), r"\n\n {4}")

    def test_commands_that_are_left_to_a_script_are_in_it(self):
        for page in PAGES:
            for command in commands(read(page)):
                for line in command.script.splitlines() if command.runner else ():
                    self.assertIn(line.partition("  #")[0].strip(), read(ROOT / command.runner))

    def test_the_readme_and_the_picture_have_the_tables_ratios(self):
        page, readme = read(FIGURES.TABLE), read(FIGURES.README)
        self.assertIn("everyday_worst", FIGURES.ratios_in(readme))
        self.assertRegex(readme, FIGURES.README_GPU)
        advice = "run scripts/docs --figures"
        self.assertTrue(FIGURES.readme_for(readme, page) == readme, advice)
        self.assertTrue(FIGURES.picture(FIGURES.ratios_in(page)) == read(FIGURES.PICTURE), advice)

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

    def test_commands_have_their_output_and_notes(self):
        text = ("<!-- needs: gpu -->\n```sh\na\nb\n```\n```console\n$ c\n1\n\n2\n$ d\n```\n"
                "<!-- run by e -->\n```sh\nf\n```\n```cpp\ng\n```\n")
        self.assertEqual(list(commands(text)),
                         [("a\nb\n", "", "gpu", ""), ("c", "1\n\n2\n", "", ""),
                          ("d", "", "", ""), ("f\n", "", "", "e")])

    def test_anchors_are_githubs(self):
        text = "# `pk::io`, at last\n```sh\n# no\n```\n## Use\n## Use\n"
        self.assertEqual(anchors(text), {"pkio-at-last", "use", "use-1"})

    def test_broken_links_are_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "a.md"
            page.write_text("# Top\n[`a`](a.md#top) [b](#top) [c](https://example.org) `f[0](x)`\n"
                            "[d](b.md) [e\nf](a.md#end) ![g](g.png)\n[h]: h.md\n")
            self.assertEqual(broken_links(page), ["b.md", "a.md#end", "g.png", "h.md"])


class Figures(unittest.TestCase):
    PAGE = "The ratios are from one NVIDIA A100 (108 SMs, 8 host CPUs), with CUDA 12.4.\n"

    @staticmethod
    def run_of(gpu="NVIDIA H200", **ratios):
        return {"context": {"gpu": gpu, "gpu_sms": "132", "num_cpus": 16, "cuda_runtime": "13.0"},
                "comparisons": [{"name": name, "ratio": ratio, "ours": {"polykos": 2.5e-5}}
                                for name, ratio in ratios.items()]}

    def ratios_after(self, before, *runs):
        rows = "".join(f"| `{name}` | x | | {text} |\n" for name, text in before.items())
        return FIGURES.ratios_in(FIGURES.with_measurements(self.PAGE + rows, runs))

    def test_a_run_gives_its_machine_times_and_ratios(self):
        page = FIGURES.with_measurements(self.PAGE + "| `a` | x | 1 ms | 0.50 (V100) |\n",
                                         [self.run_of(a=12.34)])
        self.assertEqual(page, "The ratios are from one NVIDIA H200 (132 SMs, 16 host CPUs), "
                               "with CUDA 13.0.\n| `a` | x | 25 µs | 12.3 |\n")
        self.assertEqual(FIGURES.readme_for("ratios are from one A100, so\n| `a` | y | 1 |", page),
                         "ratios are from one H200, so\n| `a` | y | 12.3 |")

    def test_what_no_run_measured_keeps_its_own_gpu(self):
        before = {"a": "2.00", "b": "3.00 (V100)", "c": "unmeasured", "d": "4.00", "e": "5.00"}
        after = self.ratios_after(before, self.run_of(d=1, e=1), self.run_of(d=None, e=0.987))
        self.assertEqual(after, {**before, "a": "2.00 (A100)", "d": "4.00 (A100)", "e": "0.99"})

    def test_a_summary_needs_all_its_parts_from_any_of_the_files(self):
        before = dict.fromkeys(
            ("everyday_worst", "everyday_mean", "everyday_one_a", "everyday_one_b"), "9.00")
        runs = self.run_of(everyday_one_a=0.5), self.run_of(everyday_one_b=8)
        self.assertEqual(list(self.ratios_after(before, *runs).values()),
                         ["0.50", "2.00", "0.50", "8.00"])
        self.assertEqual(self.ratios_after(before, runs[0])["everyday_worst"], "9.00 (A100)")

    def test_two_machines_are_refused(self):
        with self.assertRaisesRegex(SystemExit, "different machines.*H100.*H200"):
            self.ratios_after({}, self.run_of(), self.run_of("NVIDIA H100"))


if __name__ == "__main__":
    unittest.main(buffer=True)
