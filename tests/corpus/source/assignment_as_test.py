# rules: syntax.python
# check: --syntax-only
if x = 1:
#    ^ error: expected ':', found '=' [syntax]
#   note: to compare, write '=='
    pass
