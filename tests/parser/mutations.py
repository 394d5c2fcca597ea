"""Seeded damage to Python source: small enough that much of it still parses, and aimed at the grammar's corners."""

import keyword
import re

PIECE = re.compile(r"\w+|\*\*=?|//=?|<<=?|>>=?|[-+*/%&|^@<>=!:]=|->|\.\.\.|'''|\"\"\"| +|.", re.DOTALL)
WORDS = [
    *keyword.kwlist,
    *"match case type _ x é ﬁ 0 1 00 0x 0b1 0o7 1_0 1_ 1. .5 1e3 1e 2j f r b u rb fr".split(),
    *"( ) [ ] { } () [] {} {{ }} , : ; . ... = := == != -> * ** / // @ % & | ^ ~ + - < > << += ! !r".split(),
    *"' \" ''' '' f'{x}' b'' \\ \\N \\x \\u # $ ? €".split(),
    *["\n", "\\\n", "\n ", "\n    ", "\t", "\f", "\r", " ", "not in", "is not", "*x", "**x", "x=", "x:", "as x"],
    *["lambda:", "for x in x", "if x", "if x else", "yield from", "[T]", "(x)", ".x"],
]


def mutate(text, random):
    """The text after one to three edits."""
    for _ in range(random.choice([1, 1, 1, 2, 2, 3])):
        by_line = random.random() < 0.1
        pieces = text.splitlines(keepends=True) if by_line else PIECE.findall(text)
        places = [i for i, piece in enumerate(pieces) if piece.strip(" ") or random.random() < 0.1]
        if places:
            edit(pieces, random.choice(places), random.choice(places), random)
        text = "".join(pieces)
    return text


def edit(pieces, here, there, random):
    word = random.choice(["{}", " {} "]).format(random.choice(WORDS))
    first, last = sorted([here, there])
    match random.randrange(8):
        case 0:
            del pieces[here]
        case 1:
            del pieces[here : here + random.randint(2, 5)]
        case 2:
            pieces.insert(here, pieces[there])
        case 3:
            pieces[here], pieces[there] = pieces[there], pieces[here]
        case 4:
            pieces[here] = word
        case 5:
            opener, closer = random.choice(["()", "()", "[]", "{}", ("f'{", "}'")])
            last = min(last, first + random.randint(0, 6))
            pieces[first:last] = [opener, *pieces[first:last], closer]
        case _:
            pieces.insert(here, word)
