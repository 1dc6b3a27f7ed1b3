"""Runs the Python blocks of each page of the manual in order, as one script."""

from pathlib import Path

import pytest
from blocks import blocks_of
from support import HAS_SOLVER, ROOT, framework, needs_gpu

PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.parametrize("on_gpu", [False, pytest.param(True, marks=needs_gpu)])
def test_blocks(page: Path, on_gpu: bool, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    if on_gpu:
        framework("torch")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names: dict[str, object] = {"__name__": "__main__"}
    for block in blocks_of(page.read_text()):
        if "file" in block.directives:
            path = tmp_path / block.directives["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
        if block.kind == "python" and (HAS_SOLVER or ".prove(" not in block.text):
            code = compile("\n" * block.line + block.text, page, "exec")
            if "excerpt" not in block.directives and (on_gpu or "needs" not in block.directives):
                exec(code, names)
