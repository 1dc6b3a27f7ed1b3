#!/usr/bin/env python3
"""Checks that each link of the pages under some folder leads to a file in it, and to a heading there.

usage: check_links.py FOLDER
"""

import re
import sys
from pathlib import Path


def prose_of(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_alive(link: str, page: Path, root: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.is_relative_to(root) and target.exists() and (not anchor or anchor in anchors_of(target))


def main(root: Path) -> int:
    links = [
        (link, page)
        for page in sorted(root.rglob("*.md"))
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    ]
    dead = [(link, page) for link, page in links if not is_alive(link, page, root)]
    for link, page in dead:
        print(f"{page.relative_to(root)}: the link to {link} is dead")
    print(f"{len(dead)} of {len(links)} links are dead")
    return 0 if links and not dead else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
