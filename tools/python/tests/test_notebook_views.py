"""Profiles, layouts and verdicts as a notebook shows them, and the text of exceptions."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from browser import CHROMIUM, Browser

import dslc

HOSTILE = """</style></pre><script>alert(1)</script><img src=x onerror=alert(2)>"'&amp;"""
SOURCE = f"""
kernel turn(const i32 x[32], f32 y[32]) block(32) {{
    shared f32 tile[32][32];
    tile[x[threadIdx.x]][0] = 1; // {HOSTILE}
    sync();
    y[threadIdx.x] = tile[x[threadIdx.x]][0];
}}
kernel fill(f32* y) block(32) grid(1) {{ y[threadIdx.x] = 1; }}
"""
# A notebook's own elements, with names and rules that the views use too.
NOTEBOOK = """<!DOCTYPE html><meta charset="utf-8">
<style>.cell tbody tr:nth-child(odd) td {{ background: red }} .cell .line {{ display: none }}</style>
<body data-jp-theme-light="false">
<div id="own" style="width: 500px"><h1>a</h1><p class="faint tile line">b</p><pre><code>c</code></pre>
<table><tr><td>d</td></tr></table></div><div class="cell">{}</div>"""
STYLES = "[...getComputedStyle(e)].map(name => getComputedStyle(e).getPropertyValue(name)).join()"

kernels = dslc.compile(SOURCE, file_name=HOSTILE, device="sim", checked=False)
arguments = (np.arange(32, dtype=np.int32), np.zeros(32, np.float32))


def test_a_profile_is_a_list_and_has_a_page() -> None:
    profile = kernels.turn.profile(*arguments)
    assert isinstance(profile, list) and [line.bank_conflicts for line in profile] == [31, 31]
    assert profile.html.startswith("<!DOCTYPE html>") and "tile[31][0]" in profile.html
    assert "checked build" not in profile.html
    assert "checked build" in dslc.compile(SOURCE, device="sim").turn.profile(*arguments).html


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium")
def test_the_views_keep_to_themselves(tmp_path: Path) -> None:
    views = [
        kernels.turn.profile(*arguments)._repr_html_(),
        kernels.turn.layout(*arguments)._repr_html_(),
        kernels.prove("turn")._repr_html_(),
        kernels.prove("fill")._repr_html_(),
    ]
    browser = Browser()
    try:
        styles = []
        for name, cell in (("empty.html", ""), ("full.html", "".join(map(str, views)))):
            (tmp_path / name).write_text(NOTEBOOK.format(cell), "utf-8")
            browser.open(tmp_path / name, "light")
            styles.append(browser.each("#own *", STYLES))
        assert styles[0] == styles[1]
        assert browser.foreign_markup() == [] and len(browser.requests()) == 1
        assert browser.each(".cell [id]") == []
        assert browser.each(".cell h1") == [
            "Profile of turn",
            "Shared memory of turn on sm_90",
            "turn: refuted",
            str(kernels.prove("fill")).splitlines()[0],
        ]
        assert HOSTILE in browser.each(".cell pre")[0]
        assert "bounds were NOT checked through y" in browser.each(".dslc-view", "e.innerText")[3]
        assert len(browser.each(".lane")) == 64 and all(browser.each(".cell .line", "e.checkVisibility()"))
        assert set(browser.each(".cell td", "getComputedStyle(e).backgroundColor")) == {"rgba(0, 0, 0, 0)"}
        assert set(browser.each(".dslc-view", "getComputedStyle(e).colorScheme")) == {"dark"}
    finally:
        browser.close()


RAW = "\x1b[2J\a\r\x9b\u202e"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: dslc.compile(f"kernel k() {{ nothing; }} // {RAW}"),
        lambda: dslc.compile("wrong", file_name=RAW + "\udcff"),
        lambda: dslc.compile_file(RAW),
        lambda: dslc.compile("", defines={RAW: 1}),
        lambda: dslc.compile("", device=RAW),
        lambda: dslc.compile("", **{RAW: 1}),  # type: ignore[arg-type]
        lambda: getattr(kernels, RAW),
        lambda: kernels[RAW],
        lambda: kernels.turn(*arguments, **{RAW: 1}),
        lambda: kernels.turn.with_(**{RAW: 1}),
        lambda: kernels.prove("turn", skip=RAW),
        lambda: dslc.compile(SOURCE, file_name=RAW, device="sim").turn(arguments[0] + 1, arguments[1]),
    ],
)
def test_no_exception_has_a_control_character(mistake: Callable[[], object]) -> None:
    with pytest.raises((dslc.Error, AttributeError, TypeError, ValueError)) as raised:
        mistake()
    assert r"\x1b[2J\x07" in str(raised.value)
    assert str(raised.value).replace("\n", "").isprintable() and repr(raised.value).isprintable()
