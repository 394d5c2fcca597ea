# check: --syntax-only
print(“text”)
#     ^ error: the character U+201C cannot stand here [syntax]
#   note: curly quote
