# What other compiled modules may reach in headers.py.

cimport cython

@cython.final
cdef class Headers:
    cdef list evidence  # (lower-case name, value) of the fields that are evidence
    cdef list encoded  # where those to decode stand in `evidence`
    cdef dict first  # the key headers by name; where one is repeated, clients follow the first
    cdef list checks  # (lower-case name, value) of the fields about authentication and threads
    cdef bint has_two_senders
    cdef bint is_relayed  # as identities judge it
    cdef Py_ssize_t count  # of all fields and encoded words
    cdef Py_ssize_t body

    cdef int read(self, bytes raw, Py_ssize_t start) except -1
    cdef int add(self, str name, int uses, str value) except -1
