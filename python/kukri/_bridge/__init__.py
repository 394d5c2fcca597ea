"""Turns Python's objects into what the compiler takes: source, values, arrays and arguments."""
