"""The page of `dslc run --profile --html`, as a real browser shows it."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser

HOSTILE = """</title></style></code><script>alert(1)</script><img src=x onerror=alert(2)>"'&amp;<!--"""
HOSTILE_NAME = """<img src=x onerror=alert(3)>' onclick='alert(4)&lt;"""

# Where each box of the picture lies on the screen: its text, the banks above it, and its row.
BOXES = """[e.textContent, [...e.parentNode.querySelectorAll('.bank')].filter(bank => {
    const head = bank.getBoundingClientRect(), box = e.getBoundingClientRect();
    return box.left < head.left + head.width / 2 && head.left + head.width / 2 < box.right;
}).map(bank => Number(bank.textContent)), e.getBoundingClientRect().top]"""


class Page(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.folder / "page.html"

    def show(self, source: str, *arguments: str, name: str = "k.dsl") -> str:
        """Gives what the command prints."""
        (self.folder / name).write_text(source, errors="surrogateescape")
        command = ["dslc", "run", name, "--profile", "--html", "page.html", *arguments]
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.browser.open(self.page)
        return ran.stdout

    def picture_of(self, element: str, access: str) -> list[tuple[str, list[int], int]]:
        """Each box's text, banks and wavefront. An index that comes from data gets no swizzle."""
        self.show(
            f"""kernel k(const i32 x[32], {element} y[32]) block(32) {{
                shared {element} s[1024];
                for (i32 i = threadIdx.x; i < 1024; i += 32) s[i] = y[threadIdx.x];
                sync();
                i32 lane = x[threadIdx.x];
                y[threadIdx.x] = {access};
            }}""",
            "x=iota",
        )
        boxes = self.browser.each(".banks .lane", BOXES)
        tops = sorted({top for _, _, top in boxes})
        self.assertIn(f"takes {len(tops)} wavefronts", self.browser.each(".finding")[0])
        return sorted(
            ((text, banks, tops.index(top)) for text, banks, top in boxes),
            key=lambda box: int(box[0].rstrip("+")),
        )

    def test_each_lane_stands_under_its_bank(self) -> None:
        expected = [(str(lane), [(4 * lane + 3) % 32], lane // 8) for lane in range(32)]
        self.assertEqual(self.picture_of("i32", "s[4 * lane + 3]"), expected)
        self.assertEqual(self.browser.each(".lane", "e.title")[1], "lane 1: s[7] at byte 28")

    def test_lanes_share_a_word_unless_they_update_it(self) -> None:
        self.assertEqual(self.picture_of("i32", "s[lane / 16 * 32]"), [("0+", [0], 0), ("16+", [0], 1)])
        expected = [(str(lane), [lane // 4], lane % 4) for lane in range(32)]
        self.assertEqual(self.picture_of("i32", "atomic_add(&s[lane / 4], 1)"), expected)

    def test_wide_accesses_span_banks_and_go_by_groups(self) -> None:
        expected = [(str(lane), [lane % 4 * 8 + bank for bank in range(4)], lane // 4) for lane in range(32)]
        self.assertEqual(self.picture_of("f32x4", "s[2 * lane]"), expected)
        self.assertEqual(len(self.browser.each(".lane.wasted")), 16)

    def test_costs_stand_beside_their_lines_in_every_file(self) -> None:
        (self.folder / "put.dsl").write_text(
            "\n" * 60 + "void put(i32 y[], i32 v) { y[16 * threadIdx.x] = v; }\n"
        )
        source = """import "put.dsl";
            import "std/reduce.dsl";
            kernel k(i32 y[1024], i32 n) block(64) {
                shared i32 a[64];
                extern shared { i32 b[n]; }
                a[threadIdx.x] = 1, b[threadIdx.x] = 2;
                sync();
                put(y, block_reduce<plus>(a[63 - threadIdx.x] + b[0]));
            }"""
        printed = self.show(source, "n=128")
        files = self.browser.each(".file > summary")
        self.assertEqual(files, ["k.dsl", "put.dsl", "std/scan.dsl"])
        self.assertEqual(self.browser.each(".file:first-of-type .line code"), source.split("\n"))
        place = "`${e.closest('.file').firstChild.textContent}:${e.children[2].textContent}`"
        shown = dict(
            self.browser.each(
                ".line[id]", f"[{place}, [e.children[0].textContent, e.children[1].textContent]]"
            )
        )
        self.assertEqual(sorted(shown), sorted(re.findall(r"^(\S+:\d+):", printed, re.MULTILINE)))
        self.assertEqual((shown["k.dsl:6"], shown["put.dsl:61"]), (["4", ""], ["", "64"]))
        self.assertTrue(all(self.browser.each(".line[id]", "e.checkVisibility()")))
        self.assertEqual(
            self.browser.each("a", "document.querySelector(e.hash).children[2].textContent"), ["61"]
        )
        widths = dict(self.browser.each(".map div", "[e.textContent, e.getBoundingClientRect().width]"))
        self.assertAlmostEqual(widths["b"] / widths["a"], 2, places=1)

    def test_hostile_text_stays_text(self) -> None:
        (self.folder / f"{HOSTILE_NAME}.dsl").write_text(
            f"/* {HOSTILE}\n{HOSTILE} */ struct Box<T> {{ T script; }};"
        )
        source = f"""import "{HOSTILE_NAME}.dsl";
            kernel k<T>(const i32 x[32], T y[32]) block(32) {{
                shared Box<T> img[1024];
                img[32 * x[threadIdx.x]].script = 1; // {HOSTILE} \x1b[2J \u202e
                y[threadIdx.x] = img[32 * threadIdx.x].script;
            }}"""
        name = f'"{HOSTILE_NAME}\n\udcff.dsl'
        self.show(source, "x=iota", "--kernel", "k<f32>", name=name)
        self.assertEqual(self.browser.foreign_markup(), [])
        self.assertEqual(self.browser.requests(), [self.page.as_uri()])
        self.assertEqual(self.browser.value("document.title"), "Profile of k<f32>")
        self.assertEqual(
            self.browser.each(".file > summary"), [f'"{HOSTILE_NAME}\\x0a\\xff.dsl', f"{HOSTILE_NAME}.dsl"]
        )
        self.assertIn(f"// {HOSTILE} \\x1b[2J \\u202e", self.browser.each(".comment"))
        self.assertIn("Box<f32> img[1024]", self.browser.each("td code"))

    def test_it_can_be_read_in_light_and_dark_and_on_a_phone(self) -> None:
        self.picture_of("i32", "s[2 * lane]")
        colours = "[getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
        for scheme, sign in (("light", 1), ("dark", -1)):
            self.browser.open(self.page, scheme, width=400)
            for pair in self.browser.each(".dslc-view, .lane, .finding", colours):
                ink, paper = (sum(map(int, re.findall(r"\d+", colour))) / 3 for colour in pair)
                self.assertGreater(sign * (paper - ink), 120, scheme)
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 400)


if __name__ == "__main__":
    if CHROMIUM is None:
        print("skipped: there is no chromium")
        sys.exit(77)
    unittest.main()
