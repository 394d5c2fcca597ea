"""The forms that generated modules are made of. `<kind>` is a hole, which any form of that kind may fill.

A hole on a line of its own is a block. `host` is a module that CPython has and kukri does not know.
"""


def forms(text: str) -> list[str]:
    """Those that semicolons and line breaks separate."""
    return [form for line in text.strip().splitlines() for form in line.strip().split("; ")]


HOST = """
import contextlib
yes, no, zero, one = True, False, 0, 1
pair = (0, 1)
name, key, attribute, module = "N1", "a", "n", "plugin"
settings = {"N0": 71, "L1": [72, 73]}
source = "N1 = 74; L0[0] = 75"
kept = []
def same(value): return value
def call(function, *arguments): return function(*arguments)
def bump(items): items[0] += 100
def keep(function): kept.append(function)
def fire():
    for function in kept[:4]: function([0, 0])
def fail(): raise KeyError
def doubling(function): return lambda items: 2 * function(items)
swallowing = lambda: contextlib.suppress(Exception)
class Base:
    def __init_subclass__(cls): cls.n = 76
"""

MODULES = {
    "cfg": "N = 1\nL = [2, 3]\nHOOKS = []\ndef use(n):\n    global N\n    N = n\n"
    "def register(f):\n    HOOKS.append(f)\n    return f\n",
    "plugin": "import cfg\ncfg.N += 10\n@cfg.register\ndef hook(p):\n    p[1] += 1\n    return 1\n",
    "optional": "import cfg\ncfg.L[0] += 20\nimport not_installed\ncfg.L[1] += 20\n",
}

START = """\
import contextlib, dataclasses, functools, importlib, itertools, logging, math, os, sys, types
import numpy as np
import cfg, host
N0, N1, N2 = 1, 2, 3
L0, L1, L2 = [4, 5], [6, 7], [8, 9]
D0, D1 = {"a": 10, "b": 11}, {"a": 12, "b": 13}
T0, T1 = np.arange(4), np.arange(4).reshape(2, 2)
NEST, BY_NAME = [[14, 15], [16, 17]], {"a": [18, 19], "b": L2}
class Box:
    n = 20
    shared = [21, 22]
    def __init__(self, items): self.items = items
    def bump(self): self.items[0] += 1; return self.items
    def __enter__(self): self.items[1] += 1; return self.items
    def __exit__(self, *error): self.items[1] += 2
    def __getitem__(self, at): self.items[0] += 3; return at
    def __add__(self, items): items[0] += 4; return self.n
    def __str__(self): Box.n += 1; return ""
    @property
    def next(self): self.n += 1; return self.n
    @classmethod
    def count(cls): cls.n += 1
class Derived(Box):
    def bump(self): self.items[1] += 1; return super().bump()
@dataclasses.dataclass
class Record:
    items: list
    n: int = 23
B0, B1, S0 = Box([24, 25]), Derived(L1), types.SimpleNamespace(n=26, items=[27, 28])
FUNCTIONS = [len]
F0, F1 = len, lambda p: p[0]
G0 = iter([29, 30, 31])
p = [32, 33]
"""

# Each is an integer, or raises.
OBSERVED = forms("""
N0; N1; N2; L0[0]; L0[1]; len(L0); L1[0]; L1[-1]; L2[0]; L2[1]; D0["a"]; D0["b"]; len(D0); D1["a"]; int(T0[0])
int(T0[1]); int(T1[0, 0]); int(T1[1, 1]); NEST[0][0]; NEST[1][1]; len(NEST); BY_NAME["a"][0]; BY_NAME["b"][1]; Box.n
Box.shared[0]; B0.n; B0.items[0]; B0.items[1]; B1.n; B1.items[0]; S0.n; S0.items[0]; p[0]; p[1]; cfg.N; cfg.L[0]
cfg.L[1]; len(cfg.HOOKS); len(FUNCTIONS); next(G0, 0)
""")

# What the evaluator runs.
KNOWN: dict[str, list[str]] = {
    "top": forms("<statement>"),
    "digit": forms("0; 1; 2; 3; 5; 7"),
    "at": forms("0; 1; -1"),
    "key": forms("'a'; 'b'"),
    "N": forms("N0; N1; N2"),
    "L": forms("L0; L1; L2"),
    "F": forms("F0; F1"),
    "int": [
        *forms("""
            <N>; <N>; cfg.N; <list>[<at>]; <dict>[<key>]; int(<array>[<at>]); len(<list>); <box>.n; <box>.next
            (<int> + <int>); (<int> * <int> % 97); <function>(<list>); (<int> if <test> else <int>); sum(<list>)
            next(G0, 1); <box>[<digit>]; max(<int>, <int>); <dict>.get('c', <int>); getattr(<holder>, 'n', 0)
            (<int> and <int>); sum(<function>(q) for q in <lists>); Record(<list>).n
        """),
        *["<digit>"] * 4,
    ],
    "list": [
        *forms("""
            cfg.L; Box.shared; <box>.shared; <holder>.items; <lists>[<at>]; BY_NAME[<key>]; [<int>, <int>]; <list>[:]
            list(<list>); <box>.bump(); (<list> if <test> else <list>); (<list> or <list>)
            [x + <int> for x in <list>]; BY_NAME.get(<key>); Record(<list>).items; min(<lists>); next(iter(<lists>))
            (lambda q=<list>: q)()
        """),
        *["<L>"] * 6,
        *["p"] * 3,
    ],
    "lists": forms("""
            NEST; NEST; [<list>, <list>]; (<list>, <list>); list(BY_NAME.values()); NEST[::-1]; sorted(<lists>)
            [q for q in <lists>]; [*<lists>]; list(map(lambda q: q, <lists>)); NEST.copy(); (NEST + NEST)
        """),
    "dict": forms("D0; D0; D1; dict(<dict>); {**<dict>, 'a': <int>}"),
    "array": forms(
        "T0; T0; T0[:2]; T0[::-1]; T1[0]; T1.T[1]; T1.ravel(); <array>.copy(); np.asarray(<array>); (<array> + 1)"
    ),
    "box": forms("B0; B0; B1; Box(<list>); Derived(<list>)"),
    "holder": forms("<box>; <box>; S0"),
    "function": [*forms("FUNCTIONS[-1]; (lambda q: <int> + q[0]); functools.partial(<function>)"), *["<F>"] * 3],
    "test": forms("<int> % 2; <int> > 6; <digit> in <list>; not <test>; <digit> < <int> < <int>"),
    "error": forms("KeyError; ValueError; LookupError; Exception; (KeyError, ValueError); ImportError"),
    "failure": [
        *forms("""
            raise KeyError; raise ValueError(<int>); assert <test>; <dict>['c']; <list>[5]; <N> = 1 // (<int> % 2)
            from cfg import missing; <list>[0] = <holder>.missing
        """),
        "if <test>:\n    raise KeyError(<list>)",
    ],
    "manager": forms("<box>; contextlib.suppress(<error>)"),
    "decorator": [*[""] * 3, "@cfg.register\n", "@(lambda f: f)\n"],
    "exit": [*[""] * 2, "if <test>:\n        return <int>\n    "],
    "jump": forms("pass; if <test>: break; if <test>: continue"),
    "statement": [
        *forms("""
            <N> += <int>; <L> = <list>; <list>[<at>] += <int>; <list>.append(<int>); <list>.reverse(); <L> += [<int>]
            <list>.extend(x for x in (1, <int>)); <dict>[<key>] = <int>; <dict>.update(a=<int>)
            <dict>.setdefault('c', <int>); <array>[<at>] = <int>; <array>[:] += 1; <array>.fill(<digit>)
            <holder>.n = <int>; <holder>.n += 1; <holder>.items = <list>; <box>.shared = <list>
            Derived.shared = <list>; Box.n = <int>; <box>.count(); <box>.bump(); setattr(<holder>, 'n', <int>)
            NEST[<at>] = <list>; NEST.append(<list>); BY_NAME[<key>] = <list>; <function>(<list>)
            FUNCTIONS.append(<function>); <F> = <function>; cfg.N = <int>; cfg.use(<int>); import plugin
            from cfg import N as N2; from cfg import L as L2; <L>, <L> = <list>, <list>; <N>, *_ = <list>
            globals()['N1'] = <int>; globals().update(N2=<int>); <N> = (N2 := <int>)
            G0 = (<function>(q) for q in <lists>); G0 = map(<function>, <lists>); list(G0)
            <L> = [f(<list>) for f in FUNCTIONS] * 2; [f(<list>) for f in cfg.HOOKS]
        """),
        *["<N> = <int>"] * 3,
        *["<list>[<at>] = <int>"] * 3,
        "if <test>:\n    <block>",
        "if <test>:\n    <block>\nelse:\n    <block>",
        "for p in <lists>[:2]:\n    <block>\n    <jump>\n    <block>",
        "for _ in range(2):\n    <jump>\n    <block>\nelse:\n    <block>",
        "for k, v in D0.items():\n    D0['b'] += v",
        "try:\n    <block>\n    <failure>\n    <block>\nexcept <error>:\n    <block>",
        "try:\n    <failure>\nexcept <error>:\n    <block>\nelse:\n    <block>\nfinally:\n    <block>",
        "try:\n    <block>\nexcept <error>:\n    <block>",
        "with <manager>:\n    <block>",
        "with <box> as p:\n    <block>",
        "with contextlib.suppress(Exception):\n    with <manager>:\n        <failure>\n        <block>\n    <block>",
        *["<decorator>def <F>(p):\n    <globals>\n    <block>\n    <exit><block>\n    return <int>"] * 3,
        "def <F>(q, p=<list>):\n    <globals>\n    <block>\n    return q[0]",
        "def <F>(p):\n    <globals>\n    try:\n        <failure>\n        return <int>\n"
        "    except Exception:\n        return <int>\n    finally:\n        <block>",
        "def make(p, n=0):\n    def inner(q):\n        nonlocal n\n        n += 1\n        p[0] += n\n"
        "        return n\n    return inner\n<F> = make(<list>)",
        "class Local(Box):\n    n = <int>\n    shared = <list>\nB1 = Local(<list>)",
    ],
}

# Host code that only reads. Nothing that is observed may become unknown through it.
ORDINARY: dict[str, list[str]] = {
    "data": forms("<L>; NEST; D0; T0; T1; BY_NAME; cfg.L; B0.items; <N>"),
    "report": [
        *forms("""
            print(<data>, <data>); print(f'{<N>:5d} {<data>!r}', file=sys.stdout)
            logging.getLogger('quiet').debug('%s', <data>); seen = np.linalg.norm(T1) + T0.std() + len(os.getcwd())
            seen = sorted(set(<L>)); seen = host.same(len(<L>)); seen = BY_NAME[host.key]; assert np.allclose(T0, T0)
        """),
        "import json\nseen = json.dumps(D0)",
        "if host.yes:\n    print(<data>, sum(<L>), T0.max())",
        "for item in host.pair:\n    print(<L>[item], T1[item])",
        "def report(x):\n    print(x, <data>)\nif host.yes:\n    report(<data>)",
        "try:\n    import not_installed\nexcept ImportError:\n    not_installed = None",
        "if __name__ == '__main__':\n    host.bump(<L>)",
    ],
    "top": forms("<report>"),
}

# What the evaluator cannot run.
UNKNOWN: dict[str, list[str]] = {
    "at": forms("host.zero; host.one"),
    "key": forms("host.key"),
    "int": forms("""
            host.one; host.call(<function>, <list>); <function>(*host.same([[1, 2]])); len({<int>, <int>})
            (<box> + <list>); len(f'{<int>:3d}{<box>}'); sum(<function>(<list>) for _ in host.pair)
            max(<lists>, key=<function>)[0]
        """),
    "list": forms("host.same(<list>); getattr(<holder>, host.same('items')); vars(<holder>)['items']"),
    "lists": forms("""
            [q for q in <lists> if host.yes]; (<lists> * host.one); <lists>[host.zero:]; <lists>[host.same(slice(2))]
            [q for q, _ in zip(<lists>, host.pair)]
        """),
    "array": forms("np.atleast_1d(<array>); <array>[host.zero:]; <array>.real; np.diag(T1).base.ravel()"),
    "box": forms("(B0, B1)[host.one]"),
    "function": forms("(F0, F1)[host.one]; host.doubling(<function>)"),
    "test": [*["host.yes"] * 3, *["host.no"] * 3],
    "failure": forms("host.fail(); import not_installed; import optional; os.environ['NOT_SET']; host.one; np.nothing"),
    "manager": forms("host.swallowing(); np.errstate(all='ignore'); managed(<list>)"),
    "decorator": ["@host.doubling\n", "@cfg.register\n@host.doubling\n"],
    "statement": [
        *forms("""
            host.bump(<list>); host.bump(<array>); host.keep(<function>); host.fire(); host.fire()
            host.call(<box>.bump); np.add(<array>[:2], 1, out=<array>[:2]); np.negative(T0, T0)
            np.fill_diagonal(T1, <int>); <array>.flat[0] = <int>; <array>.sort(); <list>.sort(key=host.same)
            <list>[:1] = [<int>]; del <list>[2:]; print(<box>); host.call(<list>.append, 1)
            setattr(<holder>, host.attribute, <int>); <holder>.__dict__.update(n=<int>); type(<box>).n = <int>
            vars(cfg)['N'] = <int>; <F>.kept = <list>; host.call(list, G0)
            list(itertools.starmap(<function>, [[<list>]])); <reflection>
        """),
        *["if host.yes:\n    <block>"] * 5,
        *["if host.no:\n    <block>\nelse:\n    <block>"] * 5,
        "for _ in host.pair:\n    <block>",
        "match <list>:\n    case [_, _] as p:\n        <block>",
        "def generate(p):\n    <globals>\n    for _ in range(2):\n        <block>\n        yield <int>\n"
        "G0 = generate(<list>)",
        "class Local(host.Base):\n    n = 1\n<N> = Local.n",
        "class Meta(type):\n    def __init__(cls, *_): cls.n += 1; <list>[0] += 1\n"
        "class Local(metaclass=Meta):\n    n = 1\n<N> = Local.n",
    ],
    "reflection": forms("""
            globals().update(host.settings); globals()[host.name] = <int>; exec(host.source); exec('N0 = 77')
            eval('L0.append(1)'); setattr(sys.modules[__name__], 'N0', <int>); sys.modules['cfg'].use(<int>)
            setattr(cfg, 'N', host.one); importlib.import_module(host.module); importlib.import_module('plugin')
            __import__('plugin'); cfg.use.__globals__['N'] = 78; sys._getframe().f_globals['N1'] = <int>
            globals()['L' + str(host.one)][0] = <int>
        """),
}

MANAGED = """\
@contextlib.contextmanager
def managed(items):
    items[0] += 1
    yield
    items[1] += 1
"""
GLOBALS = "global N0, N1, N2, L0, L1, L2, F0, F1, G0, B1"
