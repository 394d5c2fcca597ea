"""Literals and fixed-width strings."""

# rules: strings.literal, strings.fixed
# run: -k literals --grid 1 --block 1 'out=np.zeros(9, int)' 'mode="wrap"' i=1 --print out
# prints: out = [1, 5, 114, 0, 1, 3, 1, 90, 665]
# run: -k literals --grid 1 --block 1 'out=np.zeros(9, int)' 'mode="clamp"' i=0 --print out
# prints: out = [0, 5, 99, 1, 0, 0, 0, 65, 665]
# run: -k literals --grid 1 --block 1 'out=np.zeros(9, int)' 'mode="w"' i=1
# fails: IndexError: string index 1 is out of range
# run: -k text --grid 1 --block 1 'out=np.zeros(6, int)' 'names=np.array(["né", "abcd", "", "x"])' --print out --print names
# prints: out = [2, 1, 1, 0, 0, 233]
# prints: names = ['abcd', 'n\xe9', 'long', 'even']
# run: -k raw --grid 1 --block 1 'out=np.zeros(4, int)' 'rows=np.array([(1, b"a\x00\xff"), (2, b"GT")], "u1, S3")' --print out --print rows
# prints: out = [3, 1, 1, 155]
# prints: rows = [(1, b'a\x00\xff'), (2, b'C')]
from numba import cuda

GREETING = "naïve"


@cuda.jit(device=True)
def is_wrap(mode):
    return mode == "wrap"


@cuda.jit
def literals(out, mode, i):
    either = "yes" if i else ""
    out[:5] = is_wrap(mode), len(GREETING), ord(mode[i]), mode < "d", mode in ("wrap", "edge")
    out[5:8] = len(either), bool(either), b"AZ"[i]
    for letter in GREETING:
        out[8] += ord(letter)


@cuda.jit
def text(out, names):
    out[:] = len(names[0]), names[0] == "né", names[1] > "abc", names[1] == "abcde", bool(names[2]), ord(names[0][-1])
    names[0], names[1] = names[1], names[0]
    names[2] = "longer than four"
    names[3] = "odd" if out[0] % 2 else "even"


@cuda.jit
def raw(out, rows):
    out[:3] = len(rows[0]["f1"]), rows[1]["f1"] == b"GT", rows[0]["f1"] > b"a\x00\x7f"
    for byte in rows[1]["f1"]:
        out[3] += byte
    rows[1]["f1"] = b"C"
