"""kukri.torch_op. Tensors are on a GPU where the target is one."""

import subprocess
import sys

import kukri
import operations
import pytest
from support import ROOT

torch = pytest.importorskip("torch")

products = kukri.torch_op(operations.row_products, **operations.ROW_PRODUCTS)
scatter = kukri.torch_op(operations.scatter, **operations.SCATTER)
damped, shares, turned = map(kukri.torch_op, (operations.damped, operations.shares, operations.turned))


def normal(device, *shape, dtype=torch.float64):
    return (
        torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(len(shape))).to(device).requires_grad_()
    )


def by_products(x, weight, source, power=1.0):
    return power * x.prod(1)[source] * weight[0], (x.prod(1)[source] > 0).long()


def by_scatter(x, places, count):
    return x.new_zeros(count).index_put((places,), x * x)


CASES = {
    "rows": (products, by_products, lambda on: (normal(on, 3, 4), normal(on, 1), torch.tensor([0, 2, 0], device=on))),
    "strided": (
        products,
        by_products,
        lambda on: (normal(on, 4, 6).T[::2], normal(on, 1).detach(), torch.tensor([1, 2], device=on), 2.5),
    ),
    "scatter": (scatter, by_scatter, lambda on: (normal(on, 3), torch.tensor([4, 0, 2], device=on), 5)),
    "ufunc": (damped, lambda x, rate: x.sin() * (-rate).exp(), lambda on: (normal(on, 2, 3), normal(on, 3))),
    "numbers": (damped, lambda x, rate: x.sin() * (-rate).exp(), lambda on: (normal(on), normal(on))),
    "gufunc": (
        shares,
        lambda x, heat: ((x / heat).softmax(-1), (x / heat).exp().sum(-1)),
        lambda on: (normal(on, 2, 3), normal(on)),
    ),
    "complex": (
        turned,
        lambda z, w: z * w.conj() * z,
        lambda on: (normal(on, 2, dtype=torch.complex128), normal(on, 1, 2, dtype=torch.complex128)),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_values_gradients_and_pytorchs_own_checks(device, case):
    operation, reference, make = CASES[case]
    arguments = [
        each.detach().requires_grad_(each.requires_grad) if torch.is_tensor(each) else each for each in make(device)
    ]
    torch.testing.assert_close(operation(*arguments), reference(*arguments))
    assert torch.autograd.gradcheck(operation, arguments, nondet_tol=1e-12)
    assert set(torch.library.opcheck(operation, tuple(arguments)).values()) == {"SUCCESS"}


def loss_of(operation):
    return lambda x, weight, source: (operation(x * 2, weight, source)[0] ** 2).sum()


def test_it_is_compiled_into_one_graph(device):
    compiled = torch.compile(
        loss_of(products), fullgraph=True, dynamic=True, backend="inductor" if device == "cuda" else "aot_eager"
    )
    for rows in (3, 5):
        given = normal(device, rows, 4), normal(device, 1), torch.tensor([0, 2, 0], device=device)
        found, expected = (torch.autograd.grad(each(*given), given[:2]) for each in (compiled, loss_of(by_products)))
        torch.testing.assert_close(found, expected)


def test_it_runs_in_pytorchs_stream_and_graphs(device):
    if device == "cpu":
        pytest.skip("no GPU")
    x, places = normal(device, 1000), torch.randperm(1000, device=device)

    def slope(operation):
        return torch.autograd.grad(operation(x, places, 1000).sin().sum(), x)[0]

    with torch.cuda.stream(torch.cuda.Stream()):
        slope(scatter)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        captured = slope(scatter)
    for _ in range(2):
        x.data.mul_(1.5)
        graph.replay()
        torch.testing.assert_close(captured, slope(by_scatter))


def test_a_direct_launch_breaks_the_graph(device):
    def squares(x, places):
        out = torch.zeros_like(x)
        operations.scatter[1, 32](out, x + 1, places, 2)
        return out * 2

    given = torch.tensor([1.0, 2.0], device=device), torch.tensor([1, 0], device=device)
    assert torch.compile(squares, backend="eager")(*given).tolist() == [18, 8]


def test_an_unused_output_adds_nothing_and_an_order_is_kept(device):
    x = torch.arange(6.0, device=device).view(2, 3).requires_grad_()
    squares, _ = kukri.torch_op(operations.powers, **operations.POWERS)(x.T)
    torch.testing.assert_close(torch.autograd.grad(squares.sum(), x)[0], 2 * x)


def test_forward_mode_is_refused(device):
    x = normal(device, 2).detach()
    with pytest.raises(NotImplementedError, match="no forward mode"):
        torch.func.jvp(damped, (x, x), (x, x))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="no forward mode"):
        damped(torch.autograd.forward_ad.make_dual(x, x), x)


def test_a_kernel_may_write_only_its_outputs(device):
    operation = kukri.torch_op(operations.powers, outputs={"squares": operations.flat}, launch=lambda: 1)
    with pytest.raises(TypeError, match="read-only"):
        operation(normal(device, 2), normal(device, 2))


def test_nothing_and_too_much(device):
    assert damped(normal(device, 0, 3), normal(device, 3)).shape == (0, 3)
    x = normal(device, 2)
    (slope,) = torch.autograd.grad(damped(x, x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        slope.sum().backward()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"outputs": {"result": lambda x: x}}, "no parameter 'result'"),
        ({"launch": lambda y: 1}, "names 'y'"),
        ({"launch": None}, "needs `outputs`"),
        ({"scalars": {"count": str}}, "int, float or bool"),
    ],
)
def test_wrong_rules_are_refused(changes, words):
    with pytest.raises(TypeError, match=words):
        kukri.torch_op(operations.scatter, **operations.SCATTER | changes)


def test_the_example_finds_the_parameters(device):
    shown = subprocess.run(
        [sys.executable, ROOT / "examples" / "fit_potential.py"], capture_output=True, text=True, check=True
    ).stdout
    assert shown.splitlines()[-1] == "depth 0.80, width 1.50, distance 1.10"
