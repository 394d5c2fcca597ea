"""A row function over a table with nulls and strings. It needs pyarrow. Run: python examples/rows.py"""

import kukri
import pyarrow as pa
from kukri import NA


def shipping(order, rate):
    if order.city is NA:
        return NA
    if order.city.strip().startswith("Zü"):
        return 0.0
    return 4 + rate * order.weight


orders = pa.table({"city": [" Zürich", "Oslo", None, "Lima"], "weight": [2.0, 3.0, 1.0, None]})
print(pa.array(kukri.apply(shipping, orders, 1.5)).to_pylist())
