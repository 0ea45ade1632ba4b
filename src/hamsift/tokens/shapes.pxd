# What other compiled modules may reach in shapes.py.

from hamsift.tokens.bag cimport Bag

cdef int add_shapes(Bag bag, int field, str label, str text, int bits_a_mark) except -1
cdef int add_measures(Bag bag, int field, str text) except -1
cdef int add_grams(Bag bag, int field, int shape_field, str text) except -1
