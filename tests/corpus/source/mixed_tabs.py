# rules: source.indentation
# check: --syntax-only
if True:
	x = 1
        y = 2
#       ^ error: tabs and spaces are mixed [indentation]
