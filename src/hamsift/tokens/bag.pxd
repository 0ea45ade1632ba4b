# What other compiled modules may reach in bag.py.

cimport cython

@cython.final
cdef class Bag:
    cdef unsigned int* seen
    cdef int bits
    cdef size_t total
    cdef unsigned int* hashes[32]
    cdef size_t sizes[32]
    cdef size_t rooms[32]
    cdef dict names
    cdef unsigned char may_want[2048]

    cdef int reserve(self, int field, size_t count) except -1
    cdef int add(self, int field, unsigned long long* states, size_t count) except -1
    cdef int ask_for_names(self, hashes) except -1
    cdef bint wants_name(self, int field, unsigned long long state) except -1
    cdef int name(self, int field, unsigned long long state, str name) except -1
    cdef bytes vector(self)
    cdef list described(self)
