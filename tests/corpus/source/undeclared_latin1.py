# rules: source.encoding
# check: --syntax-only
name = 'café'
#          ^ error: the byte 0xe9 is not valid UTF-8 [encoding]
#   note: # coding: latin-1
