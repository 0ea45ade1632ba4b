# What other compiled modules may reach in parts.py.

cimport cython

from hamsift.message.mime.headers cimport Headers

@cython.final
cdef class Part:
    cdef Part parent
    cdef Headers headers
    cdef str content_type, type, charset, encoding, filename
    cdef bint is_attachment
    cdef bytes boundary, body

    cdef int describe(self, Headers headers, Part parent) except -1
    cdef str filename_in(self, str assumed)
