"""A byte-order mark, CRLF, tabs, a form feed, and no end to the last line."""

# rules: source.encoding, source.lines, source.indentation, source.names, syntax.python
# run: -k 填充 --grid 1 --block 1 n=2
# prints: 3 7
from numba import cuda

@cuda.jit
def 填充(n):
	ﬁrst = n + \
  1
	if n > 0:
		print(first,
len("""one
two"""))


async def host[T](x: T):
	async with x as y:
		return [f"{z!r:>{y}}" async for z in y]