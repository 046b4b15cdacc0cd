"""Reads the manual's Markdown: its code blocks, commands, links and anchors.

As a program, it fails if a page under the given folder has a dead link.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAMS = Path(os.environ.get("PROGRAMS", ROOT / "build/host/bin"))

FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
GAP = "// ..."


def blocks(text, *languages):
    return [body for language, body in FENCE.findall(text) if language.strip() in languages]


class Command(NamedTuple):
    script: str
    output: str
    """How its output starts."""
    needs: str
    """A program, or `gpu`."""
    runner: str
    """The script that runs it, if the test of the commands does not."""


def commands(text):
    """Each `sh` block, and each line after a prompt in a `console` block."""
    for block in FENCE.finditer(text):
        note = re.search(r"<!-- (?:needs: (\S+)|run by (\S+)) -->\n\Z", text[:block.start()])
        notes = note.groups("") if note else ("", "")
        if block[1] == "sh":
            yield Command(block[2], "", *notes)
        elif block[1] == "console":
            for part in re.split(r"^\$ ", block[2], flags=re.MULTILINE)[1:]:
                yield Command(*part.split("\n", 1), *notes)


def lines_of(code):
    """Without indentation and empty lines, and with a line break at both ends."""
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines() if line.strip())


def is_excerpt(block, source):
    """Whether the block is whole consecutive lines of the source. A line `// ...` skips ahead."""
    source = lines_of(source)
    position = 0
    for part in lines_of(block).split(f"\n{GAP}\n"):
        part = lines_of(part)
        position = source.find(part, position)
        if position < 0:
            return False
        position += len(part) - 1
    return True


def links(text):
    """The targets of inline links, images and link definitions, outside code."""
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", text))
    inline = re.findall(r"\]\(([^)\s]+)[^)]*\)", prose)
    return inline + re.findall(r"^\[[^\]]+\]: *(\S+)", prose, re.MULTILINE)


def anchors(text):
    """As GitHub names them."""
    seen = Counter()
    names = set()
    for heading in re.findall(r"^#+ +(.*?) *$", FENCE.sub("", text), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        name = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        names.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def broken_links(page):
    """Those that lead to no file, or to no heading of a page. Links to other sites pass."""
    def resolves(link):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if path.startswith("/") or not target.exists():
            return False
        return not anchor or (target.suffix == ".md" and anchor in anchors(read(target)))

    return [link for link in links(read(page)) if not re.match(r"\w+:", link)
            and not resolves(link)]


def read(path):
    return path.read_text(encoding="utf-8")


if __name__ == "__main__":
    pages = sorted(Path(sys.argv[1]).rglob("*.md"))
    dead = [f"{page}: {link}" for page in pages for link in broken_links(page)]
    sys.exit("\n".join(dead) or None if pages else "there is no page")
