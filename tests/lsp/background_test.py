"""Shared bytes, the diagnostics of whole kernels, and the prover's verdicts."""

import os
import signal
import time
import unittest
from pathlib import Path

from lsp_client import PATIENCE, ServerTest

REVERSE = """kernel reverse(f32 y[64]) block(64) grid(1) {
    shared f32 s[64];
    s[threadIdx.x] = y[threadIdx.x];
    printf("not for the editor");
    sync();
    y[threadIdx.x] = s[63 - threadIdx.x];
}"""

# 2^61 - 1 is prime, which no solver shows soon.
ENDLESS = """kernel endless(u32 a, u32 b) block(1) grid(1) {
    assert(u64(a) * u64(b) != 0x1fffffffffffffff);
}"""


def children_of(process: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text(errors="replace").rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == process and state != "Z":
            found.append(int(stat.parent.name))
    return found


class Background(ServerTest):
    def verdicts(self, name: str = "k.dsl") -> list[str]:
        return self.client.wait_for_lenses(
            name, lambda titles: titles and all(";" in one and "proving" not in one for one in titles)
        )

    def test_each_buffer_of_one_file_has_its_own_verdict(self) -> None:
        self.client.put("k.dsl", REVERSE)
        (self.client.folder / "a.dsl").symlink_to("k.dsl")
        for name in ["a.dsl", "k.dsl"]:
            self.client.open(name, REVERSE)
        self.client.replace("k.dsl", "sync();", "")
        self.client.tell("didSave", "k.dsl")
        self.assertIn("refuted: race", self.verdicts("k.dsl")[0])
        self.assertIn("proved, for every launch", self.verdicts("a.dsl")[0])

    def test_shared_bytes(self) -> None:
        self.client.put(
            "a.dsl", "kernel theirs() {}\nkernel lent<T>(T y[1]) { shared T s[2]; s[0] = 1; y[0] = s[0]; }"
        )
        body = "{ s[0] = 1; y[0] = s[0]; }"
        self.client.open(
            "k.dsl",
            'import "a.dsl";\n'
            f"kernel fixed(f32 y[1]) {{ shared f32 s[1024]; {body} }}\n"
            f"kernel sized(f32 y[1], i32 n) {{ extern shared f32 s[n]; {body} }}\n"
            f"kernel usual<i32 N = 3>(f32 y[1]) {{ shared f32 s[N]; {body} }}\n"
            "kernel open<T>() {}\ninstantiate lent<f64>;",
        )
        expected = [
            "4,096 shared bytes",
            "at least 0 shared bytes, depending on n",
            "lent<f64>: 16 shared bytes",
            "usual<3>: 12 shared bytes",
        ]
        self.assertEqual(self.client.wait_for_lenses("k.dsl", lambda titles: len(titles) == 4), expected)
        self.assertEqual(
            [lens["range"]["start"]["line"] for lens in self.client.about("codeLens", "k.dsl")], [1, 2, 5, 3]
        )
        self.assertIn("4,096 static", self.client.at("hover", "k.dsl", "¦fixed")["contents"]["value"])
        self.client.replace("k.dsl", "s[1024]", "s[nope]")
        self.assertEqual(self.client.lenses("k.dsl")[0], "4,096 shared bytes before the edit")
        self.client.replace("k.dsl", "s[nope]", "s[512]")
        self.client.wait_for_lenses("k.dsl", lambda titles: titles[0] == "2,048 shared bytes")

    def test_what_only_a_build_finds(self) -> None:
        self.client.open(
            "k.dsl",
            "kernel k(f32 y[1]) { shared f32 s[100000]; s[0] = 1; y[0] = s[0]; }\n"
            "kernel d() block(64) { if (threadIdx.x < 9) sync(); }",
        )
        self.client.wait_for_lenses("k.dsl", len)
        self.assertCountEqual(
            [one["code"] for one in self.client.diagnostics("k.dsl")], ["shared-limit", "divergent-barrier"]
        )

    def test_a_verdict_lasts_until_the_next_edit(self) -> None:
        self.client.open("k.dsl", REVERSE)
        self.assertEqual(self.client.wait_for_lenses("k.dsl", len), ["256 shared bytes"])
        self.client.tell("didSave", "k.dsl")
        self.assertRegex(self.verdicts()[0], "^256 shared bytes; proved, for every launch and all data")
        self.assertIn("ruled out:", self.client.at("hover", "k.dsl", "¦reverse")["contents"]["value"])

        self.client.replace("k.dsl", "sync();", "")
        self.assertNotIn("proved", self.client.lenses("k.dsl")[0])
        self.assertNotIn("proved", self.client.at("hover", "k.dsl", "¦reverse")["contents"]["value"])
        self.client.tell("didSave", "k.dsl")
        self.assertRegex(self.verdicts()[0], "; refuted: .*(race|uninitialized)")
        refutation = self.client.diagnostics("k.dsl")[0]
        self.assertEqual(refutation["severity"], 1)
        self.assertIn("dslc run ", refutation["message"])
        self.client.replace("k.dsl", "kernel", " kernel")
        self.assertEqual(self.problems(), [])

    def test_a_verdict_follows_imports(self) -> None:
        self.client.put("a.dsl", "const i32 AT = 3;\r\n")
        self.client.open(
            "k.dsl",
            'import "a.dsl";\nkernel k(f32 y[n], i32 n) block(1) grid(1) requires(n > 3) { y[AT] = 1; }',
        )
        self.client.tell("didSave", "k.dsl")
        self.assertIn("proved", self.verdicts()[0])
        self.client.open("a.dsl", "const i32 AT = 3;\n")  # To look at it changes nothing.
        self.assertIn("proved", self.client.lenses("k.dsl")[0])
        self.client.replace("a.dsl", "= 3", "= 4")
        self.assertNotIn("proved", self.client.lenses("k.dsl")[0])
        self.client.tell("didSave", "a.dsl")
        self.assertIn("refuted: out-of-bounds", self.verdicts()[0])

    def test_a_proof_with_a_plain_pointer_says_so(self) -> None:
        self.client.open("k.dsl", "kernel k(f32* p) block(1) grid(1) { p[9] = 1; }")
        self.client.tell("didSave", "k.dsl")
        self.assertIn("bounds were NOT checked through p", self.verdicts()[0])

    def test_proving_can_be_turned_off(self) -> None:
        self.client.notify("workspace/didChangeConfiguration", settings={"dslc": {"proveOnSave": False}})
        self.client.open("k.dsl", REVERSE)
        self.client.tell("didSave", "k.dsl")
        self.assertEqual(self.client.wait_for_lenses("k.dsl", len), ["256 shared bytes"])

    def begin_endless_proof(self) -> list[int]:
        """The prover's process and its solvers'. The first is stopped, so only a kill ends it."""
        self.client.notify("workspace/didChangeConfiguration", settings={"dslc": {"proveTimeout": 1000}})
        self.client.open("k.dsl", ENDLESS)
        self.client.tell("didSave", "k.dsl")
        self.client.wait_for_lenses("k.dsl", lambda titles: titles == ["0 shared bytes; proving..."])
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for prover in children_of(self.client.process.pid):
                if solvers := children_of(prover):
                    os.kill(prover, signal.SIGSTOP)
                    return [prover, *solvers]
            time.sleep(0.02)
        self.fail("no solver has started")

    def expect_end_of(self, processes: list[int]) -> None:
        def lives(process: int) -> bool:
            try:
                return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
            except OSError:
                return False

        deadline = time.monotonic() + PATIENCE
        while any(map(lives, processes)):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_an_edit_kills_the_prover_and_its_solver(self) -> None:
        processes = self.begin_endless_proof()
        self.client.open("other.dsl", REVERSE)  # It holds nothing else up.
        self.assertEqual(self.client.wait_for_lenses("other.dsl", len), ["256 shared bytes"])
        self.client.replace("k.dsl", "kernel", " kernel")
        self.expect_end_of(processes)
        self.client.wait_for_lenses("k.dsl", lambda titles: titles == ["0 shared bytes"])

    def test_closing_the_file_kills_them(self) -> None:
        processes = self.begin_endless_proof()
        self.client.tell("didClose", "k.dsl")
        self.expect_end_of(processes)

    def test_the_server_outlives_its_prover(self) -> None:
        os.kill(self.begin_endless_proof()[0], signal.SIGKILL)
        self.client.wait_for_lenses("k.dsl", lambda titles: titles == ["0 shared bytes"])
        self.assertIn("were not all proved", self.client.diagnostics("k.dsl")[0]["message"])
        self.client.notify("workspace/didChangeConfiguration", settings={"dslc": {"proveTimeout": 0.2}})
        self.client.tell("didSave", "k.dsl")
        self.assertIn("undecided", self.verdicts()[0])
        self.assertEqual(
            {(one["code"], one["severity"]) for one in self.client.diagnostics("k.dsl")}, {("unproved", 2)}
        )


if __name__ == "__main__":
    unittest.main()
