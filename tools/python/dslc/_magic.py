"""The cell magic `%%dslc`, which `%load_ext dslc` adds to IPython."""

import argparse
import importlib
import keyword
import shlex
import sys
import warnings
from typing import Any, NoReturn

from dslc._errors import CompileError
from dslc._module import Module, compile

_SUMMARY = """Compiles the cell as a dslc source.

With a NAME, that variable becomes the Module. Without, each kernel becomes a variable of its own name.
IPython puts the value of a Python expression in place of {expression} in the first line.
"""


def _usage_error(message: str) -> NoReturn:
    raise importlib.import_module("IPython.core.error").UsageError(f"%%dslc: {message}") from None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _usage_error(f"{message}; %%dslc? lists the options")


def _define(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise argparse.ArgumentTypeError(f"it takes NAME=VALUE, not {text!r}")
    return name, value


def _variable(text: str) -> str:
    if not text.isidentifier() or keyword.iskeyword(text):
        raise argparse.ArgumentTypeError(f"{text!r} can't name a variable")
    return text


def _parser() -> _Parser:
    """The flags are those of the dslc command, and each sets the option of `compile` that has its name."""
    parser = _Parser(
        prog="%%dslc",
        description=_SUMMARY,
        add_help=False,
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("name", metavar="NAME", nargs="?", type=_variable, default=None, help="the variable for the module")
    add(
        "-D",
        dest="defines",
        metavar="NAME=VALUE",
        action="append",
        type=_define,
        help="sets a constant or a type",
    )
    add("--device", help="auto, sim, sim:fast, gpu or gpu:N")
    add("--arch", help="such as sm_90")
    add("--checked", action="store_true", help="check for faults on a GPU too")
    add(
        "--unchecked",
        dest="checked",
        action="store_false",
        help="not even on the simulator, as for a profile",
    )
    add("-O0", dest="optimize", action="store_false", help="don't optimise")
    add("--no-fma", dest="fma", action="store_false", help="never fuse a multiply and an add")
    add("--line-info", action="store_true", help="name source lines in the PTX")
    add("--tuning-file", metavar="FILE", help="keep the results of tuning there")
    add("--schedule", metavar="SEED", type=int, help="of the order in which the simulator runs threads")
    add("--max-steps", metavar="N", type=float, help="stop a simulated launch after so many instructions")
    add("--keep-going", action="store_true", help="go on after a fault")
    return parser


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext dslc` calls."""
    parser = _parser()

    def dslc(line: str, cell: str) -> Module | None:
        try:
            options = vars(parser.parse_args(shlex.split(line)))
        except ValueError as error:
            _usage_error(str(error))
        name = options.pop("name")
        options["defines"] = dict(options.get("defines", ()))
        try:
            with warnings.catch_warnings(record=True) as caught:
                module = compile("\n" + cell, file_name="<cell>", **options)  # The magic itself is line 1.
        except CompileError as error:
            lines = str(error).splitlines()
            # IPython shows this in place of a traceback through its own code and ours.
            vars(error)["_render_traceback_"] = lambda: lines
            raise
        except ValueError as error:
            _usage_error(str(error))
        for warning in caught:  # Python would blame a line of IPython, and only the first time.
            print(warning.message, file=sys.stderr)
        if name is not None:
            shell.push({name: module})
            return None
        names = [one for one in module.kernels + module.generic_kernels if "<" not in one]
        shell.push({one: module[one] for one in names})
        return module

    dslc.__doc__ = parser.format_help()
    shell.register_magic_function(dslc, "cell")
