"""Finds the code blocks of a Markdown page, with the comments that say how to check each."""

import re
from dataclasses import dataclass, field

FENCE = re.compile(r"( *)(```+|~~~+)(.*)")
DIRECTIVE = re.compile(r" *(?:<!-- )?(\w+): (.*?)(?: -->)?")
DIRECTIVES = {"file", "excerpt", "needs", "output"}


class PageError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{line}: {message}")


@dataclass
class Block:
    kind: str
    line: int  # Of the opening fence.
    directives: dict[str, str] = field(default_factory=dict)
    text: str = ""


def blocks_of(page: str) -> list[Block]:
    """Includes those between a line `<!-- hidden` and a line `-->`, which readers don't see."""
    blocks = []
    directives: dict[str, str] = {}
    is_hidden = False
    paragraph = ""  # The first line of the last one.
    previous = ""
    lines = enumerate(page.splitlines(), 1)
    for number, line in lines:
        if fence := FENCE.fullmatch(line):
            indent, marks, kind = fence.groups()
            block = Block(kind.strip(), number, directives)
            for _, inside in lines:
                if inside.strip() == marks:
                    break
                block.text += inside.removeprefix(indent) + "\n"
            else:
                raise PageError(number, "the block is never closed")
            blocks.append(block)
            directives = {}
        elif line.strip() in ("<!-- hidden", "-->"):
            is_hidden = line.strip() != "-->"
        elif (is_hidden or line.lstrip().startswith("<!-- ")) and (found := DIRECTIVE.fullmatch(line)):
            if found[1] not in DIRECTIVES:
                raise PageError(number, f"'{found[1]}' is none of {', '.join(sorted(DIRECTIVES))}")
            directives[found[1]] = found[2]
        elif directives:
            raise PageError(number, "a code block must follow the comment above")
        elif line.strip() and not previous.strip():
            if line.startswith("    ") and not re.match(r" |[-*] |\d+\. ", paragraph):
                raise PageError(number, "an indented code block has no kind; put it in a fence")
            paragraph = line
        previous = line
    return blocks
