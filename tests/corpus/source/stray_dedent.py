# rules: source.indentation
# check: --syntax-only
if True:
        x = 1
    y = 2
#   ^ error: this line's indentation matches no enclosing block [indentation]
