# What other compiled modules may reach in words.py.

from hamsift.tokens.bag cimport Bag

cdef unsigned long long hash_of(str text) noexcept
cdef unsigned long long joined(unsigned long long first, unsigned long long second) noexcept
cdef int add_prose(Bag bag, int field, str text, int opening_field=*) except -1
cdef int add_terms(Bag bag, int field, str label, str text, Py_ssize_t size) except -1
