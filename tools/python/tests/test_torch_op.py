"""`dslc.torch_op`. test_operator.py has the examples, with streams and graphs."""

import math
from typing import Any

import pytest
from support import framework, needs_gpu, refused

import dslc

torch = framework("torch")
on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])

m = dslc.compile("""
    kernel axpy<T>(T a, const T x[n], T y[n], i32 n) block(32) grid(ceil_div(n, 32)) {
        if (global_id() < n) y[global_id()] += a * x[global_id()];
    }
    kernel sum<T>(const T x[rows][n], T y[rows], i32 rows, i32 n) block(n) grid(rows) {
        atomic_add(&y[blockIdx.x], x[blockIdx.x][threadIdx.x]);
    }
    kernel sum_backward<T>(const T dy[rows], T dx[rows][n], i32 rows, i32 n) block(n) grid(rows) {
        dx[blockIdx.x][threadIdx.x] = dy[blockIdx.x];
    }
    kernel top(const i32 x[n], i32 most[1], zeroed i32 count[1], i32 n) block(n) {
        atomic_max(&most[0], x[threadIdx.x]);
        atomic_add(&count[0], 1);
    }
    kernel cast<S, D, bool NEGATE = false>(const S x[n], D y[n], i32 n) block(n) {
        y[threadIdx.x] = D(NEGATE ? -x[threadIdx.x] : x[threadIdx.x]);
    }
    kernel cast_backward<S, D, bool NEGATE = false>(const D grad_y[n], S grad_x[n], i32 n) block(n) {
        grad_x[threadIdx.x] = S(NEGATE ? -grad_y[threadIdx.x] : grad_y[threadIdx.x]);
    }
    kernel blur(constant f32 taps[3], const f32 x[n + 2], f32 y[n], i32 n) block(32) grid(ceil_div(n, 32)) {
        i64 i = global_id();
        if (i < n) y[i] = taps[0] * x[i] + taps[1] * x[i + 1] + taps[2] * x[i + 2];
    }
    kernel iota(i32 y[n], i32 from, i32 n) { y[threadIdx.x] = from + threadIdx.x; }
    kernel shift(align(16) const f32x2 x[n], const f32* more, f32x2 by, f32x2 y[n], i32 n) block(n) {
        y[threadIdx.x] = x[threadIdx.x] + by + (more != null ? more[0] : 0);
    }
    kernel rows<i32 N>(strided const f32 x[m][N], f32 y[m][N], f32 work[gridDim.x], i32 m) block(N) grid(m) {
        y[blockIdx.x][threadIdx.x] = x[blockIdx.x][threadIdx.x];
    }
    kernel product(const f32 a[n], const f32 b[n], f32 y[n], f32 extra[n], i32 n) block(n) {
        y[threadIdx.x] = extra[threadIdx.x] = a[threadIdx.x] * b[threadIdx.x];
    }
    kernel product_backward(const f32 grad_y[n], const f32 b[n], f32 grad_a[n], i32 n) block(n) {
        grad_a[threadIdx.x] = grad_y[threadIdx.x] * b[threadIdx.x];
    }
""")


@pytest.fixture(autouse=True)
def garbage_shows(monkeypatch: pytest.MonkeyPatch) -> None:
    """Each new tensor starts as 99, as one from the allocator may."""
    empty = torch.empty

    def spoilt(*arguments: object, **keywords: object) -> Any:
        made = empty(*arguments, **keywords)
        return made.fill_(99) if type(made) is torch.Tensor else made

    monkeypatch.setattr(torch, "empty", spoilt)


def schema_of(operator: Any) -> str:
    return "(" + str(operator._opoverload._schema).partition("(")[2]


@pytest.mark.parametrize(
    ("kernel", "keywords", "schema"),
    [
        (m.axpy, {}, "(Scalar a, Tensor x, Tensor(a2!) y) -> ()"),
        (m["axpy<f32>"], {"outputs": "y"}, "(float a, Tensor x) -> Tensor"),
        (m.top, {}, "(Tensor x, Tensor(a1!) most) -> Tensor"),
        (m.top, {"outputs": ["count", "most"]}, "(Tensor x) -> (Tensor, Tensor)"),
        (m.cast, {"outputs": "y"}, "(Tensor x, ScalarType D) -> Tensor"),
        (m.blur, {"outputs": "y"}, "(Scalar[] taps, Tensor x, SymInt? n=None) -> Tensor"),
        (m.iota, {"outputs": "y"}, "(SymInt from_, SymInt n, Device device) -> Tensor"),
        (m.shift, {"outputs": "y"}, "(Tensor x, Tensor? more, Scalar[] by) -> Tensor"),
        (m.rows, {"outputs": "y", "scratch": "work"}, "(Tensor x) -> Tensor"),
    ],
)
def test_the_schema_follows_from_the_contract(kernel: Any, keywords: dict[str, Any], schema: str) -> None:
    assert schema_of(dslc.torch_op(kernel, **keywords)) == schema


@on_both
def test_an_array_that_is_no_output_is_mutated_even_through_a_view(device: str) -> None:
    axpy = dslc.torch_op(m.axpy)
    x, y = torch.ones(3, device=device), torch.ones(3, 2, device=device)
    version = y._version
    assert axpy(2, x, y[:, 0]) is None
    assert y.tolist() == [[3, 1]] * 3 and y._version > version
    torch.library.opcheck(axpy, (0.5, x, x.clone()))


@on_both
def test_an_output_that_the_kernel_reads_starts_as_zeros_or_as_told(device: str) -> None:
    x = torch.tensor([-5, -3], dtype=torch.int32, device=device)
    assert dslc.torch_op(m.axpy, outputs="y")(2, x).tolist() == [-10, -6]
    assert dslc.torch_op(m.sum, outputs="y")(x).tolist() == -8
    most, count = dslc.torch_op(m.top, outputs=["most", "count"], initial={"most": -(2**31)})(x)
    assert (most.tolist(), count.tolist()) == ([-3], [2])
    assert dslc.torch_op(m.axpy, outputs="y", initial={"y": None})(1, x).tolist() == [94, 96]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y[0] = 1;", [1, math.nan]),
        ("put(slice<1>(y, 0), 1);", [1, math.nan]),
        ("f32* p = y; p[x[0] > 1] = 1;", [1, math.nan]),
        ("for (f32* p = y; p < &y[0] + i32(x[0]); p++) *p = 1;", [1, math.nan]),
        (
            "const f32* p = x; f32 v = 0; for (i32 i = 0; i <= x[0]; i++) { v += *p; p = y; } y[0] = v;",
            [1, 0],
        ),
        ("y[0] = y[1] + 1;", [1, 0]),
        ("shared f32* p[1]; p[0] = y; sync(); p[i32(x[0]) - 1][0] += 1;", [1, 0]),
        ("const f32* p = x; if (x[0] > 0) p = y; y[0] = p[1] + 1;", [1, 0]),
        ("y[0] = 1 + ptr_cast<u8>(&y[0])[4];", [1, 0]),
    ],
)
def test_only_an_output_that_may_be_read_is_cleared(body: str, expected: list[float]) -> None:
    source = (
        "void put(f32 to[], f32 v) { to[0] = v; } kernel k(const f32 x[2], f32 y[2]) block(1) {" + body + "}"
    )
    y = dslc.torch_op(dslc.compile(source).k, outputs="y")(torch.ones(2))
    assert y.tolist() == pytest.approx(expected, nan_ok=True)


@needs_gpu
def test_a_tuned_variant_that_accumulates_gets_zeros() -> None:
    kernel = dslc.compile("""
        const bool ADDS = tune(false, true);
        kernel k(const f32 x[1], f32 y[1]) {
            static if (ADDS) { atomic_add(&y[0], x[0]); }
            else { for (i32 i = 0; i < 100000; i++) atomic_store(&y[0], x[0]); }
        }
    """).k
    x, operator = torch.ones(1, device="cuda"), dslc.torch_op(kernel, outputs="y")
    assert operator(x).item() == 1
    assert kernel.tune(x, torch.zeros_like(x)).best == {"ADDS": True}
    assert operator(x).item() == 1


@on_both
def test_lists_pointers_vectors_and_views(device: str) -> None:
    x = torch.arange(8.0, device=device)
    blur, shift = dslc.torch_op(m.blur, outputs="y"), dslc.torch_op(m.shift, outputs="y")
    assert blur([1, 0, 0.5], x[::2]).tolist() == [2, 5]
    with refused("'taps' takes 3 numbers, but its argument has 2"):
        blur([1, 2], x)
    with refused("the extent n of 'y' would be -1"):
        blur([1, 2, 3], x[:1])
    assert shift(x[1:5].view(2, 2), None, [10, 20]).tolist() == [[11, 22], [13, 24]]
    assert shift(x[:2], x[1:], [0, 0]).tolist() == [1, 2]
    rows = dslc.torch_op(m.rows, outputs="y", scratch="work")
    for view in (x.view(2, 4)[:, :3], x.view(2, 4).T, x.view(2, 2, 2)):
        assert torch.equal(rows(view), view)
    torch.library.opcheck(blur, ([1, 0, 0.5], x))
    torch.library.opcheck(shift, (x.view(4, 2), None, [1, 2]))


@on_both
def test_an_operator_with_no_tensor_takes_a_device(device: str) -> None:
    iota = dslc.torch_op(m.iota, outputs="y", block=lambda sizes: sizes.n)
    made = iota(5, 3, torch.device(device))
    assert (made.tolist(), made.device.type) == ([5, 6, 7], device)
    torch.library.opcheck(iota, (5, 3, torch.device(device)))


@on_both
def test_an_extent_may_depend_on_the_device(device: str) -> None:
    kernel = dslc.compile("""
        kernel k(const f32 x[2 * n + 1], u8 y[gridDim.x][sm_count], i32 n) block(64) grid(resident_blocks) {}
    """).k
    operator, x = dslc.torch_op(kernel, outputs="y"), torch.zeros(5, device=device)
    assert len(operator(x)) == kernel.resident_blocks(x)
    torch.library.opcheck(operator, (x,))
    with refused("no i32 'n' makes '2 * n + 1' that"):
        operator(x[:4])


def counting_backend(graphs: list[object]) -> Any:
    def backend(graph: Any, inputs: list[object]) -> Any:
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    return backend


@on_both
def test_symbolic_sizes_stay_symbolic(device: str) -> None:
    source = """
        kernel k(const f32 x[rows][2 * n + 1], f32 y[rows][ceil_div(n, 4) + min(n, 9) + n / 2 + (n + 3 & ~3)],
                 f32 z[k][gridDim.x], i32 rows, i32 n, i32 k) block(1) grid(rows) {}
    """
    operator = dslc.torch_op(dslc.compile(source).k, outputs=["y", "z"], initial={"y": 1, "z": 1})
    graphs: list[object] = []

    def sizes(x: Any) -> Any:
        return [torch.ones(one.shape) + one.cpu() for one in operator(x, x.shape[0] + 1)]

    compiled = torch.compile(sizes, fullgraph=True, dynamic=True, backend=counting_backend(graphs))
    for shape in [(2, 3, 11), (4, 5, 15), (3, 7, 41)]:
        x = torch.zeros(shape, device=device)
        torch.testing.assert_close(compiled(x), sizes(x))
    assert len(graphs) == 1


@needs_gpu
def test_under_inductor_and_in_a_graph() -> None:
    axpy, total = dslc.torch_op(m.axpy), dslc.torch_op(m.sum, outputs="y")

    def step(x: Any, y: Any) -> Any:
        axpy(2, total(x.T), y)
        return y + 1

    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    for rows, columns in [(3, 5), (4, 7)]:
        x, y = torch.ones(rows, columns, device="cuda"), torch.ones(columns, device="cuda")
        assert (compiled(x, y).tolist(), y.tolist()) == ([2 * rows + 2] * columns, [2 * rows + 1] * columns)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = step(x, y)
    for _ in range(2):
        graph.replay()
    assert result.tolist() == [26] * 7


@on_both
def test_a_backward_kernel_gets_the_forwards_extents(device: str) -> None:
    total = dslc.torch_op(m.sum, outputs="y", backward=m.sum_backward)
    x = torch.randn(2, 3, 4, dtype=torch.float64, device=device, requires_grad=True)
    assert torch.autograd.gradcheck(total, x, nondet_tol=1e-12)
    torch.library.opcheck(total, (x,))
    graphs: list[object] = []
    compiled = torch.compile(
        lambda x: total(x).square().sum(), fullgraph=True, dynamic=True, backend=counting_backend(graphs)
    )
    for shape in [(2, 5), (3, 7)]:
        x = torch.randn(shape, device=device, requires_grad=True)
        torch.testing.assert_close(
            torch.autograd.grad(compiled(x), x)[0], 2 * x.sum(1, keepdim=True).expand(shape)
        )
    assert len(graphs) == 1


@on_both
def test_a_backward_kernel_gets_the_forwards_generic_arguments(device: str) -> None:
    cast = dslc.torch_op(m.cast.with_(NEGATE=True), outputs="y", backward=m.cast_backward)
    x = torch.ones(3, device=device, requires_grad=True)
    y = cast(x, torch.float16)
    y.sum().backward()
    assert (y.dtype, x.grad.tolist()) == (torch.float16, [-1] * 3)


def test_a_gradient_that_no_kernel_gives_is_never_taken_for_zeros() -> None:
    backward = dslc.torch_op(m.product_backward, outputs="grad_a")
    product = dslc.torch_op(m.product, outputs=["y", "extra"], backward=backward)
    a, b = torch.ones(2, requires_grad=True), torch.full([2], 3.0)
    y, extra = product(a, b)
    y.sum().backward()
    assert (a.grad.tolist(), extra.requires_grad) == ([3, 3], False)
    with pytest.raises(RuntimeError, match="'b' requires grad, but .* has no grad_b"):
        product(a, b.requires_grad_())[0].sum().backward()


def test_operators_with_no_name_stay_apart() -> None:
    plain, negating, same = (
        dslc.torch_op(m.cast.with_(D="f32", NEGATE=one), outputs="y") for one in (False, True, False)
    )
    assert [one(torch.ones(1)).item() for one in (plain, negating, same)] == [1, -1, 1]


@pytest.mark.parametrize(
    ("kernel", "keywords", "cause"),
    [
        (m.axpy, {"name": "axpy"}, "namespace::name"),
        (m.axpy, {"outputs": "z"}, "no parameter 'z'; it may write y"),
        (m.axpy, {"outputs": "x"}, "no array that it may write"),
        (m.axpy, {"outputs": "y", "scratch": "y"}, "named twice"),
        (m.axpy, {"scratch": "y"}, "would do nothing"),
        (m.axpy, {"initial": {"y": 0}}, "not among the outputs"),
        (m.top, {"initial": {"count": 1}}, "'zeroed'"),
        (m.sum, {"backward": m.sum_backward}, "mutates 'y'"),
        (m.sum, {"outputs": "y", "backward": m.sum}, "may write 'y'"),
        (m.sum, {"outputs": "y", "backward": m.product_backward}, "no array named grad_x"),
        (m.sum, {"outputs": "y", "backward": m.sum, "backward_names": {"z": "y"}}, "no parameter 'z'"),
        (
            m.sum,
            {"outputs": "y", "backward": m.axpy, "backward_names": {"x": "dy", "y": "dx"}},
            "nothing for 'a'",
        ),
    ],
)
def test_a_wrong_definition_is_named(kernel: Any, keywords: dict[str, Any], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        dslc.torch_op(kernel, **keywords)
