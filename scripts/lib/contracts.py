"""Lists the public names that have no contract, from Doxygen's XML, and fails if there is one.

Overloads share a contract. Destructors, copies, moves and whatever is defaulted or deleted need
none, since they mean what they always do.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


class Declaration(NamedTuple):
    name: str
    place: str
    has_contract: bool


def text_of(element: Element, *tags: str) -> str:
    return "".join(text for tag in tags for child in element.findall(tag)
                   for text in child.itertext()).strip()


def declaration(name: str, element: Element, located: Element) -> Declaration:
    where = located.findall("location")[0]
    return Declaration(name, f"{where.get('file')}:{where.get('line')}",
                       bool(text_of(element, "briefdescription", "detaileddescription")))


def is_routine(member: Element, owner: str) -> bool:
    name, arguments = text_of(member, "name"), text_of(member, "argsstring")
    if name.startswith("~") or re.search(r"= *(default|delete)$", arguments):
        return True
    if member.get("kind") == "friend" and not arguments:
        return True
    takes_own_kind = re.match(rf"\((const )?{re.escape(owner)} &&?\w*\)", arguments)
    return name in (owner, "operator=") and takes_own_kind is not None


def declarations_in(compound: Element) -> Iterator[Declaration]:
    scope = re.sub(r"<.*>", "", text_of(compound, "compoundname"))
    if compound.get("prot", "public") != "public" or "detail" in scope.split("::"):
        return
    if compound.get("kind") in ("class", "struct", "union", "concept"):
        yield declaration(scope, compound, compound)
    prefix = "" if compound.get("kind") == "file" else f"{scope}::"
    for member in compound.iter("memberdef"):
        if member.get("prot") != "public" or is_routine(member, scope.rpartition("::")[2]):
            continue
        name = prefix + re.sub(r"(?<=\w)< .*", "", text_of(member, "name"))
        yield declaration(name, member, member)
        for value in member.findall("enumvalue"):
            yield declaration(f"{name}::{text_of(value, 'name')}", value, member)


def lacking_contracts(folder: Path) -> list[Declaration]:
    found = [one for path in sorted(folder.glob("*.xml"))
             for compound in ElementTree.parse(path).findall("compounddef")
             for one in declarations_in(compound)]
    if not found:
        sys.exit(f"{folder} holds no declaration")
    covered = {one.name for one in found if one.has_contract}
    first_of_each = {one.name: one for one in reversed(found) if one.name not in covered}
    return sorted(first_of_each.values(), key=lambda one: one.place)


def main() -> None:
    lacking = lacking_contracts(Path(sys.argv[1]))
    for one in lacking:
        print(f"{one.place}: {one.name} has no contract; give it a /// comment", file=sys.stderr)
    sys.exit(1 if lacking else 0)


if __name__ == "__main__":
    main()
