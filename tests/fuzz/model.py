"""Runs a kernel of the "python" dialect in CPython, with int64 arithmetic as the specification has it.

Each thread is a generator, which yields where it waits for others.
"""

import ast
import inspect
import operator
from types import SimpleNamespace

import numpy as np

LOWEST = -(2**63)


def wrap(value, bits=64):
    return (int(value) + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))


def dividing(function):
    return lambda a, b: 0 if b == 0 or (a, b) == (LOWEST, -1) else function(a, b)


def shifting(function):
    return lambda a, b: function(a, b if 0 <= b < 64 else 64)


OPERATORS = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Pow": operator.pow,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "FloorDiv": dividing(operator.floordiv),
    "Mod": dividing(operator.mod),
    "LShift": shifting(operator.lshift),
    "RShift": shifting(operator.rshift),
}


def wrapping(exact):
    """Arrays and objects have their own operators."""
    whole = int | np.integer | np.bool_
    return lambda a, b: wrap(exact(int(a), int(b))) if isinstance(a, whole) and isinstance(b, whole) else exact(a, b)


NAMES = {name: wrapping(exact) for name, exact in OPERATORS.items()}
NAMES |= {
    "abs": lambda a: wrap(abs(int(a))),
    "divmod": lambda a, b: (NAMES["FloorDiv"](a, b), NAMES["Mod"](a, b)),
    "sum": lambda items: wrap(sum(items)),
    "range": lambda *bounds: range(*map(int, bounds)),
    "literal_unroll": tuple,
    "np": np,
    "float32": float,
    "int64": np.int64,
    **{f"int{bits}": lambda a, bits=bits: wrap(a, bits) for bits in (8, 16, 32)},
    **{f"uint{bits}": lambda a, bits=bits: int(a) % (1 << bits) for bits in (8, 32)},
}

# What a thread gets, from the values that all offer by lane, its own lane, and its last argument.
WAITS = {
    "syncthreads": lambda *_: None,
    "syncthreads_count": lambda offered, *_: sum(offered.values()),
    "syncthreads_and": lambda offered, *_: all(offered.values()),
    "syncthreads_or": lambda offered, *_: any(offered.values()),
    "all_sync": lambda offered, *_: all(offered.values()),
    "any_sync": lambda offered, *_: any(offered.values()),
    "ballot_sync": lambda offered, *_: sum(1 << lane for lane, value in offered.items() if value),
    "match_any_sync": lambda offered, own, _: sum(1 << lane for lane in offered if offered[lane] == offered[own]),
    "shfl_sync": lambda offered, _, lane: offered[lane],
    "shfl_xor_sync": lambda offered, own, bits: offered[own ^ bits],
    "shfl_up_sync": lambda offered, own, distance: offered.get(own - distance, offered[own]),
    "shfl_down_sync": lambda offered, own, distance: offered.get(own + distance, offered[own]),
}


class Rewriter(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        return ast.Call(ast.Name(type(node.op).__name__, ast.Load()), [node.left, node.right], [])

    def visit_UnaryOp(self, node):
        if isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant):
            return self.visit(ast.BinOp(ast.Constant(0), ast.Sub(), node.operand))
        return self.generic_visit(node)

    def visit_AugAssign(self, node):
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def visit_Call(self, node):
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in WAITS:
            return ast.Yield(ast.Tuple([ast.Constant(node.func.attr), *node.args], ast.Load()))
        return node


def released(waiting):
    """What each of some threads that can go on gets. `waiting` has the operation and arguments of all that live."""
    for thread, (name, *arguments) in waiting.items():
        if name.startswith("syncthreads"):
            first, peers, offer = 0, list(waiting), -1
            ready = all(waiting[peer][0] == name for peer in peers)
        else:
            first, offer = thread - thread % 32, 2
            peers = [first + lane for lane in range(32) if arguments[0] >> lane & 1 and first + lane in waiting]
            ready = all(waiting[peer][:2] == (name, arguments[0]) for peer in peers)
        if ready:
            offered = {peer - first: waiting[peer][offer] for peer in peers}
            return {peer: WAITS[name](offered, peer - first, waiting[peer][-1]) for peer in peers}
    raise RuntimeError("the threads wait for each other")


class Kernel:
    def __init__(self, source):
        self.cuda = SimpleNamespace(
            local=SimpleNamespace(array=np.zeros),
            atomic=SimpleNamespace(
                add=lambda array, i, value: array.put(i, wrap(int(array[i]) + value)),
                max=lambda array, i, value: array.put(i, max(array[i], value)),
            ),
            ffs=lambda bits: (bits & -bits).bit_length(),
        )
        scope = NAMES | {"cuda": self.cuda}
        exec(compile(ast.fix_missing_locations(Rewriter().visit(ast.parse(source))), "<model>", "exec"), scope)
        self.function = scope["kernel"]

    def thread(self, arguments):
        waits = self.function(*arguments)
        if inspect.isgenerator(waits):
            yield from waits

    def run(self, grid, block, arguments):
        """Raises ValueError, once all threads have ended, if one did."""
        cuda, failure = self.cuda, None
        cuda.blockDim = SimpleNamespace(x=block[0], y=block[1])
        for number in range(grid):
            cuda.blockIdx = SimpleNamespace(x=number)
            cuda.shared = SimpleNamespace(array=lambda *_, tile=np.zeros(64, np.int64): tile)  # noqa: B008
            threads = [self.thread(arguments) for _ in range(block[0] * block[1])]
            waiting, results = {}, dict.fromkeys(range(len(threads)))
            while results:
                for thread, result in results.items():
                    cuda.threadIdx = SimpleNamespace(x=thread % block[0], y=thread // block[0])
                    cuda.grid = lambda _, position=number * block[0] + thread: position
                    try:
                        waiting[thread] = threads[thread].send(result)
                    except (StopIteration, ValueError) as end:
                        waiting.pop(thread, None)
                        failure = end if isinstance(end, ValueError) else failure
                results = released(waiting) if waiting else {}
        if failure:
            raise failure
