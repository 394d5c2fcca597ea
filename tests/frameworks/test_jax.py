"""kukri.jax_op. Arrays are on a GPU where the target is one."""

import os

import kukri
import numpy as np
import operations
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
jnp, test_util = jax.numpy, pytest.importorskip("jax.test_util")
jax.config.update("jax_enable_x64", True)

products = kukri.jax_op(operations.row_products, **operations.ROW_PRODUCTS)
scatter = kukri.jax_op(operations.scatter, **operations.SCATTER)
damped, shares, turned = map(kukri.jax_op, (operations.damped, operations.shares, operations.turned))
SOURCE, PLACES = np.array([0, 2, 0]), np.array([4, 0, 2])


@pytest.fixture(autouse=True)
def placed(device):
    with jax.default_device(jax.devices(device)[0]):
        yield


def normal(*shape):
    return jnp.asarray(np.random.default_rng(len(shape)).normal(size=shape))


CASES = {
    "rows": (
        lambda x, w: products(x, w, SOURCE, power=2.5)[0],
        lambda x, w: 2.5 * x.prod(1)[SOURCE] * w[0],
        lambda: (normal(3, 4), normal(1)),
    ),
    "scatter": (lambda x: scatter(x, PLACES, 5), lambda x: jnp.zeros(5).at[PLACES].set(x * x), lambda: (normal(3),)),
    "ufunc": (damped, lambda x, rate: jnp.sin(x) * jnp.exp(-rate), lambda: (normal(2, 3), normal(3))),
    "gufunc": (
        lambda x: shares(x, 0.7),
        lambda x: (jax.nn.softmax(x / 0.7), jnp.exp(x / 0.7).sum(-1)),
        lambda: (normal(2, 3),),
    ),
    "complex": (turned, lambda z, w: z * w.conj() * z, lambda: (normal(2) + 0.5j, normal(1, 2) * (1 + 2j))),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("wrap", [lambda each: each, jax.jit], ids=["eager", "jit"])
def test_values_and_gradients(case, wrap):
    operation, reference, make = CASES[case]
    jax.tree.map(np.testing.assert_allclose, wrap(operation)(*make()), reference(*make()))
    test_util.check_grads(wrap(operation), make(), order=1, modes=["rev"])


def test_equal_outputs_and_arguments_stay_apart():
    powers, x = kukri.jax_op(operations.powers, **operations.POWERS), jnp.array([1.0, 4.0])
    np.testing.assert_allclose(jax.jit(jax.grad(lambda x: sum(powers(x)).sum()))(x), [2.5, 8.25])
    np.testing.assert_allclose(jax.jit(jax.grad(lambda x: damped(x, jnp.zeros(2)).sum()))(x), np.cos(x))


def test_it_is_mapped_and_scanned():
    def loss(operation):
        return lambda x: jax.lax.scan(lambda held, rate: (operation(held, rate), None), x, normal(4))[0].sum()

    found, expected = (jax.jit(jax.vmap(jax.grad(loss(each))))(normal(2, 3)) for each in CASES["ufunc"][:2])
    np.testing.assert_allclose(found, expected)


def test_it_is_captured_in_command_buffers(device):
    if device == "cpu":
        pytest.skip("no GPU")
    options = {"xla_gpu_graph_min_graph_size": 1}
    found, expected = (
        jax.jit(jax.grad(lambda x, f=f: jnp.sin(f(x)).sum()), compiler_options=options) for f in CASES["scatter"][:2]
    )
    for scale in (1, 2, 3):
        np.testing.assert_allclose(found(normal(3) * scale), expected(normal(3) * scale))


def test_errors_reach_the_caller(device):
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(scatter)(normal(3), PLACES, 5)
    with pytest.raises(Exception, match="TypingError"):
        scatter(normal(3), normal(3), 5).block_until_ready()
