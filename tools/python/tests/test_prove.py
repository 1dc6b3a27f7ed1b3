"""Module.prove. The prover itself is tested in C++."""

import importlib.metadata
import os
import pickle
import shlex
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, refused

import dslc

SOURCE = """
kernel guarded<T>(T y[n], i32 n) block(32) grid(ceil_div(n, 32)) {
    i64 i = global_id();
    if (i < n) y[i] = 1;
}

kernel unguarded(f32 y[n], i32 n) block(32) grid(ceil_div(n, 32)) { y[global_id()] = 1; }

kernel by_thread(i32 y[8]) grid(1) { y[threadIdx.x] = 1; }

kernel by_block(i32 y[8]) block(1) { y[blockIdx.x] = 1; }

kernel doubles(i32 y[1], i32 a) block(1) grid(1) { y[0] = 2 * a; }

kernel gathers(const i32 at[1], i32 y[4]) block(1) grid(1) {
    assume(at[0] >= 0 && at[0] < 4);
    y[at[0]] = 1;
}
"""
kernels = dslc.compile(SOURCE)


def test_a_proof_is_true_and_lists_what_it_assumes() -> None:
    proof = kernels.prove("guarded<f64>")
    assert proof, str(proof)
    assert repr(proof) == "<dslc.Proof of guarded<f64>: proved>"
    assert proof.faults["race"] == proof.faults["out-of-bounds"] == "proved"
    assert not proof.diagnostics and not proof.counterexamples
    assert pickle.loads(pickle.dumps(proof)) == proof

    proof = kernels.prove("gathers")
    assert proof, str(proof)
    assert any("at[0] >= 0 && at[0] < 4" in clause for clause in proof.assumptions)


def test_a_refutation_is_false_and_its_launch_faults(tmp_path: Path) -> None:
    path = tmp_path / "my kernels.dsl"
    path.write_text(SOURCE)
    module = dslc.compile_file(path, device="sim")
    proof = module.prove("unguarded")
    assert not proof
    assert proof.verdict == proof.faults["out-of-bounds"] == "refuted"
    assert repr(proof).startswith("<dslc.Proof of unguarded: refuted; line 7: ")
    assert "y[global_id()] = 1;" in str(proof)

    [launch] = proof.counterexamples
    assert launch.fault.code == "out-of-bounds"
    assert launch.data["y"].shape == (launch.values["n"],)
    with pytest.raises(dslc.Fault, match="out of bounds"):
        module.unguarded(np.zeros(launch.data["y"].shape, "f4"), block=launch.block, grid=launch.grid)
    ran = subprocess.run([COMMAND, *shlex.split(launch.command)[1:]], capture_output=True, text=True)
    assert "[out-of-bounds]" in ran.stderr


def test_keywords_narrow_the_claim() -> None:
    assert kernels.prove("unguarded", values={"n": np.int32(64)})
    assert kernels.prove("by_thread", block=8)
    assert kernels.prove("by_thread", block=(9, 1)).verdict == "refuted"
    assert kernels.prove("by_block", grid=8)
    assert kernels.prove("by_block", grid=9).verdict == "refuted"

    assert kernels.prove("doubles").faults["overflow"] == "refuted"
    for skip in ["overflow", ["overflow", "race"]]:
        proof = kernels.prove("doubles", skip=skip)
        assert proof and proof.faults["overflow"] == "skipped"


def test_wrong_arguments_are_named() -> None:
    with pytest.raises(dslc.CompileError, match="absent"):
        kernels.prove("absent")
    with pytest.raises(TypeError, match="a kernel's name is a str"):
        kernels.prove(kernels.doubles)  # type: ignore[arg-type]
    with refused("'b'"):
        kernels.prove("doubles", values={"b": 1})
    with refused("takes a number for 'a'", "list"):
        kernels.prove("doubles", values={"a": [1]})
    with refused("'block' takes one to three integers"):
        kernels.prove("by_thread", block=())
    with pytest.raises(dslc.Error, match="races"):
        kernels.prove("doubles", skip="races")
    with pytest.raises(dslc.Error, match="timeout"):
        kernels.prove("doubles", timeout=float("nan"))


def test_without_a_solver_nothing_is_proved_but_faults_are_found(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DSLC_Z3", "/no/such/libz3.so")
    proof = kernels.prove("guarded<f32>")
    assert (bool(proof), proof.verdict, proof.solver) == (False, "undecided", None)
    assert kernels.prove("unguarded").verdict == "refuted"


@pytest.mark.skipif(
    not any(importlib.metadata.distributions(name="z3-solver")), reason="the extra 'prove' is not installed"
)
def test_the_solver_of_the_extra_comes_before_the_systems(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("DSLC_Z3", raising=False)
    version = ".".join(importlib.metadata.version("z3-solver").split(".")[:3])
    assert kernels.prove("guarded<f32>").solver == f"Z3 {version}"
    if any(importlib.metadata.distributions(name="dslc")):
        command = [COMMAND, "prove", "-", "--kernel=guarded<f32>"]
        assert f"Z3 {version}" in subprocess.check_output(command, input=SOURCE, text=True)


def test_a_kernel_called_prove_is_still_an_attribute() -> None:
    module = dslc.compile("kernel prove(i32 y[1]) block(1) grid(1) { y[0] = 7; }", device="sim")
    y = np.zeros(1, "i4")
    module.prove(y)  # type: ignore[arg-type]
    assert y[0] == 7
    assert dslc.Module.prove(module, "prove")


def test_ctrl_c_stops_a_proof_while_other_threads_run(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    # Loading a pipe as the solver blocks, and opening its other end tells that the proof is under way.
    pipe = tmp_path / "libz3.so"
    os.mkfifo(pipe)
    monkeypatch.setenv("DSLC_Z3", str(pipe))

    def interrupt() -> None:
        with pipe.open("wb"):
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt, daemon=True)
    try:
        with pytest.raises(KeyboardInterrupt):
            thread.start()
            kernels.prove("guarded<f32>", timeout=600)
    finally:
        signal.signal(signal.SIGINT, previous)
    monkeypatch.delenv("DSLC_Z3")
    assert kernels.prove("guarded<f32>")
