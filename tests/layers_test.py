"""Dependencies point down the layers, and the programs use only what is public."""
import pathlib
import re
import unittest

ROOT = pathlib.Path(__file__).resolve().parent.parent

# From the bottom. Folders on one line may use each other.
LAYERS = [
    ["support", "version.hpp"],
    ["trace"],
    ["backend"],
    ["comm", "mpi.hpp"],
    ["runtime"],
    ["array"],
    ["kernels"],
    ["exchange", "resample"],
    ["field", "repeat", "farm", "batcher"],
    ["particles", "stencil"],
    ["diagnose", "polykos.hpp"],
    ["io"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}

MAY_POINT_UP = {
    # A trace describes devices with this plain data.
    ("src/polykos/trace/detail/tracer.hpp", "backend/device_info.hpp"),
}


def sources(*folders):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.[ch]pp")):
            yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def included(text):
    return re.findall(r'^\s*#\s*include [<"]polykos/([^>"]+)', text, re.MULTILINE)


def points_up(name, header):
    """Whatever is in no layer, such as a workload, counts as above them all."""
    return HEIGHT.get(header.split("/")[0], len(LAYERS)) > HEIGHT[name.split("/")[2]]


def internals_in(name, text):
    """A public header lies directly in its layer's folder. The workloads are in no layer."""
    found = [header for header in included(text)
             if header.count("/") > 1 and header.split("/")[0] in HEIGHT]
    found += re.findall(r"\b(?:pk|io|diagnose)::detail\b", text)
    # A workload's plain `detail::` is its own. The command has none, so there it is the library's.
    if name.startswith("apps/command/"):
        found += re.findall(r"(?<![:\w])detail::\w+", text)
    return found


class Layers(unittest.TestCase):
    maxDiff = None

    def test_dependencies_point_down(self):
        upward = {(name, header) for name, text in sources("src/polykos", "io/polykos")
                  for header in included(text) if points_up(name, header)}
        self.assertEqual(upward, MAY_POINT_UP)

    def test_programs_use_only_what_is_public(self):
        programs = dict(sources("apps"))
        self.assertIn("apps/command/main.cpp", programs)
        found = [(name, internal) for name, text in programs.items()
                 for internal in internals_in(name, text)]
        self.assertEqual(found, [])

    def test_each_kind_of_breach_is_seen(self):
        for text in ("#include <polykos/io/file/format.hpp>", "pk::detail::Tracer",
                     "#include <polykos/backend/mpi/world.hpp>", "detail::has_cuda()"):
            self.assertTrue(internals_in("apps/command/main.cpp", text), text)
        self.assertTrue(points_up("src/polykos/trace/location.hpp", "comm/ranks.hpp"))
        self.assertTrue(points_up("io/polykos/io/writer.hpp", "solve/solver.hpp"))


if __name__ == "__main__":
    unittest.main()
