"""Strings of UTF-8, each given as (address, size in bytes). A view is returned as its first and end bytes."""

from kukri import int64

# The classes of a character, in the table of semantics/character_classes.hpp.
CLASS_BITS = 11
ALPHA, DECIMAL, DIGIT, NUMERIC, LOWER, UPPER, TITLE, PRINTABLE, SPACE, STARTS_NAME, IN_NAME = (
    1 << bit for bit in range(CLASS_BITS)
)


def begins_character(byte):
    return byte & 0xC0 != 0x80


def after(text, at):
    """Where the character that begins at this byte ends."""
    data, size = text
    at += 1
    while at < size and not begins_character(data[at]):
        at += 1
    return at


def before(text, at):
    """Where the character that ends at this byte begins."""
    at -= 1
    while at > 0 and not begins_character(text[0][at]):
        at -= 1
    return at


def length(text):
    data, size = text
    total = 0
    for at in range(size):
        total += int64(begins_character(data[at]))
    return total


def holds_at(text, at, part):
    if at < 0 or at + part[1] > text[1]:
        return False
    for k in range(part[1]):
        if text[0][at + k] != part[0][k]:
            return False
    return True


def equal(a, b):
    return a[1] == b[1] and holds_at(a, 0, b)


def less(a, b):
    # UTF-8 orders bytes as Python orders characters.
    for k in range(min(a[1], b[1])):
        if a[0][k] != b[0][k]:
            return a[0][k] < b[0][k]
    return a[1] < b[1]


def at_most(a, b):
    return not less(b, a)


def startswith(text, part):
    return holds_at(text, 0, part)


def endswith(text, part):
    return holds_at(text, text[1] - part[1], part)


def search(text, part, start):
    for at in range(start, text[1] - part[1] + 1):
        if holds_at(text, at, part):
            return at
    return -1


def contains(text, part):
    return search(text, part, 0) >= 0


def search_back(text, part):
    for at in range(text[1] - part[1], -1, -1):
        if holds_at(text, at, part):
            return at
    return -1


def first_match(text, part):
    return search(text, part, 0)


def position_of(text, first, at, must_exist):
    """In characters, for what a search from the byte `first` has given."""
    if at >= 0:
        return length((text[0], first + at))
    if must_exist:
        raise ValueError("substring not found")
    return -1


def count(text, part):
    if part[1] == 0:
        return length(text) + 1 if text[1] >= 0 else 0
    total = 0
    at = search(text, part, 0)
    while at >= 0:
        total += 1
        at = search(text, part, at + part[1])
    return total


def without_prefix(text, part):
    return part[1] if startswith(text, part) else 0, text[1]


def without_suffix(text, part):
    return 0, text[1] - part[1] if endswith(text, part) else text[1]


def separator(text, part, from_end):
    """Where partition() or rpartition() cuts."""
    if part[1] == 0:
        raise ValueError("empty separator")
    at = search_back(text, part) if from_end else search(text, part, 0)
    if at >= 0:
        return at, at + part[1]
    return (0, 0) if from_end else (text[1], text[1])


def byte_at(text, position):
    """Where a slice's bound lies."""
    at = 0 if position >= 0 else text[1]
    while position > 0 and at < text[1]:
        at = after(text, at)
        position -= 1
    while position < 0 and at > 0:
        at = before(text, at)
        position += 1
    return at


def between(text, start, stop):
    first = byte_at(text, start)
    if stop is None:
        return first, text[1]
    return first, max(first, byte_at(text, stop))


def window(text, start, stop):
    """What a method searches. If Python finds not even an empty string there, its end comes before its start."""
    first = byte_at(text, start)
    if first == text[1] and start > length(text):
        return first, first - 1
    return first, text[1] if stop is None else byte_at(text, stop)


def character(text, position):
    if position >= 0:
        first = byte_at(text, position)
        if first < text[1]:
            return first, after(text, first)
    else:
        end = text[1] if position == -1 else byte_at(text, position + 1)
        if end > 0:
            return before(text, end), end
    raise IndexError("string index out of range")


def is_all_ascii(text):
    data, size = text
    bits = 0
    for at in range(size):
        bits |= data[at]
    return bits < 0x80


def quick_length(text, is_ascii):
    return text[1] if is_ascii else length(text)


def ascii_byte_at(text, position):
    return min(position, text[1]) if position >= 0 else max(position + text[1], 0)


def seek_between(text, start, stop, is_ascii):
    if not is_ascii:
        return between(text, start, stop)
    first = ascii_byte_at(text, start)
    if stop is None:
        return first, text[1]
    return first, max(first, ascii_byte_at(text, stop))


def seek_character(text, position, is_ascii):
    if not is_ascii or not -text[1] <= position < text[1]:
        return character(text, position)
    first = ascii_byte_at(text, position)
    return first, first + 1


def code_point(data, first, end):
    code = int64(data[first])
    if end - first > 1:
        code &= 0x7F >> (end - first)
    for at in range(first + 1, end):
        code = code << 6 | int64(data[at]) & 0x3F
    return code


def is_space(code):
    if code < 0x80:
        return 0x09 <= code <= 0x0D or 0x1C <= code <= 0x20
    return 0x2000 <= code <= 0x200A or code in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


def is_stripped(code, chars):
    if chars is None:
        return is_space(code)
    at = 0
    while at < chars[1]:
        end = after(chars, at)
        if code_point(chars[0], at, end) == code:
            return True
        at = end
    return False


def strip(text, chars, left, right):
    data, end = text
    first = 0
    while left and first < end and is_stripped(code_point(data, first, after(text, first)), chars):
        first = after(text, first)
    while right and first < end and is_stripped(code_point(data, before(text, end), end), chars):
        end = before(text, end)
    return first, max(first, end)


def classes_at(text, at, runs):
    """The classes of the character that begins at this byte, and where it ends."""
    if text[0][at] < 0x80:
        return int64(runs[text[0][at]]), at + 1
    end = after(text, at)
    code = code_point(text[0], at, end)
    low, high = 0x80, runs.size
    while high - low > 1:
        middle = (low + high) >> 1
        if int64(runs[middle]) >> CLASS_BITS <= code:
            low = middle
        else:
            high = middle
    return int64(runs[low]), end


def all_are(text, at, runs, wanted):
    """Whether each character from this byte on has one of the classes."""
    while at < text[1]:
        classes, at = classes_at(text, at, runs)
        if classes & wanted == 0:
            return False
    return True


def has_only_case(text, runs, wanted):
    at = seen = 0
    while at < text[1]:
        classes, at = classes_at(text, at, runs)
        seen |= classes
    return seen & (LOWER | UPPER | TITLE) == wanted


def isalnum(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, ALPHA | DECIMAL | DIGIT | NUMERIC)


def isalpha(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, ALPHA)


def isdecimal(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, DECIMAL)


def isdigit(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, DIGIT)


def isnumeric(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, NUMERIC)


def isspace(text, runs):
    return text[1] > 0 and all_are(text, 0, runs, SPACE)


def isprintable(text, runs):
    return all_are(text, 0, runs, PRINTABLE)


def islower(text, runs):
    return has_only_case(text, runs, LOWER)


def isupper(text, runs):
    return has_only_case(text, runs, UPPER)


def isidentifier(text, runs):
    if text[1] == 0:
        return False
    classes, at = classes_at(text, 0, runs)
    return classes & STARTS_NAME != 0 and all_are(text, at, runs, IN_NAME)


def istitle(text, runs):
    at = 0
    in_word = has_word = False
    while at < text[1]:
        classes, at = classes_at(text, at, runs)
        is_capital, is_small = classes & (UPPER | TITLE) != 0, classes & LOWER != 0
        if (is_capital and in_word) or (is_small and not in_word):
            return False
        in_word = is_capital or is_small
        has_word = has_word or in_word
    return has_word
