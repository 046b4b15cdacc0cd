"""Gathers the site's pages in a folder: the manual, the examples, and each command's help."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LINK_TO_SOURCE = re.compile(r"(\]\([^):]*(?:\.[ch]pp|\.sh|LICENSE))\)")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def listing(title: str, language: str, text: str) -> str:
    return f"{title}\n\n````{language}\n{text.rstrip()}\n````\n\n"


def command_reference(polykos: str) -> str:
    def help_of(*command: str) -> str:
        return subprocess.check_output([polykos, *command, "--help"], encoding="utf-8")

    overview = help_of()
    table = re.split("subcommands:\n", overview, flags=re.IGNORECASE)[1].partition("\n\n")[0]
    return listing("# Commands", "text", overview) + "".join(
        listing(f"## polykos {name}", "text", help_of(name))
        for name in re.findall(r"^  (\w+)", table, re.MULTILINE))


def main() -> None:
    polykos, folder = sys.argv[1], Path(sys.argv[2])
    shutil.copytree(ROOT / "docs", folder / "docs")
    for page in (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")):
        text = LINK_TO_SOURCE.sub(r"\1.md)", page.read_text(encoding="utf-8"))
        write(folder / page.relative_to(ROOT), text)
    # A browser would download these files, so each becomes a page.
    for source in (ROOT / "LICENSE", *ROOT.glob("apps/examples/*/*.*")):
        write(folder / f"{source.relative_to(ROOT)}.md",
              listing(f"# {source.name}", source.suffix[1:] or "text",
                      source.read_text(encoding="utf-8")))
    write(folder / "commands.md", command_reference(polykos))


if __name__ == "__main__":
    main()
