"""What pip installs."""

import ast
import importlib.metadata
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import pytest

import dslc
from dslc import _core


def test_importing_it_imports_no_framework() -> None:
    script = "import sys, dslc; sys.exit(any(name in sys.modules for name in ['numpy', 'torch', 'cupy']))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_stub_matches_the_extension() -> None:
    def names_in(body: list[ast.stmt]) -> set[str]:
        return {node.name for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}

    def public(names: Iterable[str]) -> set[str]:
        return {name for name in names if not name.startswith("_")}

    package = Path(dslc.__file__).parent
    assert (package / "py.typed").exists()
    stub = ast.parse((package / "_core.pyi").read_text())
    assert public(names_in(stub.body)) == public(dir(_core))
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert public(names_in(node.body)) == public(dir(getattr(_core, node.name))), node.name


@pytest.mark.skipif(not any(importlib.metadata.distributions(name="dslc")), reason="dslc is not installed")
def test_the_command_and_the_package_have_one_version() -> None:
    command = Path(sysconfig.get_path("scripts"), "dslc")
    assert dslc.__version__ in subprocess.check_output([command, "--version"], text=True)
    assert importlib.metadata.version("dslc") == dslc.__version__
    assert all("extra ==" in requirement for requirement in importlib.metadata.requires("dslc") or ())
