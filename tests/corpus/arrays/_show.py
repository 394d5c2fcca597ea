"""Writes a view into a row of the output: its extents, -1, and then its elements in C order."""


def show(row, view):
    at = 0
    for extent in view.shape:
        row[at] = extent
        at += 1
    row[at] = -1
    for item in view.flat:
        at += 1
        row[at] = item
