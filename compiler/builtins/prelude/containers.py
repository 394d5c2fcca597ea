"""Searches and reductions over arrays and ranges."""

from kukri import int64, uint64


def array_contains(array, wanted):
    for item in array.flat:
        if item == wanted:
            return True
    return False


def range_contains(numbers, wanted):
    # A distance can be past the largest int64.
    place, start = uint64(wanted), uint64(numbers.start)
    if numbers.step > 0:
        return numbers.start <= wanted < numbers.stop and (place - start) % uint64(numbers.step) == 0
    return numbers.stop < wanted <= numbers.start and (start - place) % uint64(-int64(numbers.step)) == 0


def range_contains_float(numbers, wanted):
    return abs(wanted) < 2.0**63 and int(wanted) == wanted and range_contains(numbers, int(wanted))


def least(items):
    if len(items) == 0:
        raise ValueError("min() of an empty sequence")
    best = items[0]
    for item in items:
        best = min(best, item)
    return best


def greatest(items):
    if len(items) == 0:
        raise ValueError("max() of an empty sequence")
    best = items[0]
    for item in items:
        best = max(best, item)
    return best


def total(items, start):
    result = 0 if start is None else start
    for item in items:
        result = result + item
    return result


def any_true(items):
    for item in items:
        if item:
            return True
    return False


def all_true(items):
    for item in items:
        if not item:
            return False
    return True


def next_item(iterator):
    for item in iterator:
        return item
    raise StopIteration


def next_or(iterator, default):
    for item in iterator:
        return item
    return default
