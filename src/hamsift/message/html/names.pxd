# What other compiled modules may reach in names.py.

cimport cython

from hamsift.message.html.elements cimport Name

@cython.final
cdef class Names:
    cdef Name slots[512]
    cdef list spellings  # by `Name.index`
    cdef list marks  # "tag" or "tag.attribute" for each

    cdef Name* read(self, const unsigned char* data, Py_ssize_t* at, Name* tag) except NULL
    cdef bint meet(self, Name* name, unsigned long long key, str spelling, Name* tag) except -1
