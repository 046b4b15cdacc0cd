"""The check of contracts finds each kind of public name that lacks one, and nothing else."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from manual import ROOT, read

HEADER = """
#define BARE_MACRO 1
namespace pk {
namespace detail { struct Hidden { int hidden; }; }
/// Has one.
void overloaded(int);
void overloaded(double);
void bare_function();
using BareAlias = int;
struct BareStruct {};
/// Has one.
enum class Kind { known /**< Has one. */, bare_value };
/// Has one.
class Thing {
 public:
  Thing() = default;
  Thing(const Thing& other);
  ~Thing();
  ///@{
  /// Both have one.
  int first;
  int second;
  ///@}
  int bare_field;
 private:
  struct Own { int own; };
  int own_;
};
}
"""


@unittest.skipUnless(shutil.which("doxygen"), "there is no doxygen")
class Contracts(unittest.TestCase):
    def test_bare_names_fail(self):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "a.hpp").write_text(HEADER)
            settings = f"{read(ROOT / 'Doxyfile')}INPUT=.\nOUTPUT_DIRECTORY=.\nGENERATE_HTML=NO\n"
            subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=folder, check=True)
            check = subprocess.run([sys.executable, ROOT / "scripts/lib/contracts.py", "xml"],
                                   cwd=folder, capture_output=True, text=True)
        self.assertEqual(check.returncode, 1)
        self.assertCountEqual(re.findall(r"(\S+) has no contract", check.stderr),
                              ["BARE_MACRO", "pk::bare_function", "pk::BareAlias", "pk::BareStruct",
                               "pk::Kind::bare_value", "pk::Thing::bare_field"])


if __name__ == "__main__":
    unittest.main()
