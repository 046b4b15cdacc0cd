"""What the manual quotes from `polykos explain` is what it prints for the recorded traces."""

import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from manual import PROGRAMS, ROOT, blocks, read

PROMPT = "$ polykos explain "


class Explanations(unittest.TestCase):
    def test_each_quote_is_the_start_of_the_output(self):
        quotes = [block for block in blocks(read(ROOT / "docs/slower.md"), "console")
                  if block.startswith(PROMPT)]
        self.assertEqual(len(quotes), 5)
        with tarfile.open(ROOT / "tests/diagnose/recorded.tar.xz") as recorded, \
                tempfile.TemporaryDirectory() as folder:
            for quote in quotes:
                name, _, quoted = quote.removeprefix(PROMPT).partition("\n")
                trace = Path(folder) / name
                trace.write_bytes(recorded.extractfile(name).read())
                output = subprocess.check_output([PROGRAMS / "polykos", "explain", trace],
                                                 encoding="utf-8")
                with self.subTest(name):
                    self.assertIn("evidence", quoted)
                    self.assertEqual(output[:len(quoted)], quoted)


if __name__ == "__main__":
    unittest.main()
