# check: --syntax-only
größe = max(1, (2, 3)
#          ^ error: '(' is never closed [syntax]
x = 1
