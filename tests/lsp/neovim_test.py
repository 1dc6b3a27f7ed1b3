"""Neovim, set up by the manual's own lines. $DSLC_NVIM may name another than that on the PATH."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from lsp_client import PATIENCE, ROOT

HERE = Path(__file__).resolve().parent


class Neovim(unittest.TestCase):
    def test_a_session(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dslc nvim é")))
        manual = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
        (lines,) = re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)
        (folder / "init.lua").write_text(lines, encoding="utf-8")
        for source in (HERE / "project").iterdir():
            (folder / source.name).write_bytes(source.read_bytes())
        homes = {f"XDG_{kind}_HOME": str(folder / ".home") for kind in ["CACHE", "CONFIG", "DATA", "STATE"]}
        done = subprocess.run(
            [
                os.environ.get("DSLC_NVIM", "nvim"),
                "--headless",
                "-n",
                "-u",
                "init.lua",
                "reverse.dsl",
                "-S",
                HERE / "neovim_session.lua",
            ],
            cwd=folder,
            env=os.environ | homes,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        self.assertEqual((done.returncode, done.stdout), (0, "all steps passed\n"), done.stderr)
        self.assertNotRegex(done.stderr, "(?i)error|deprecated")


if __name__ == "__main__":
    unittest.main()
