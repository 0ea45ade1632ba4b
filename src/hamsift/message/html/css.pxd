# What other compiled modules may reach in css.py.

from hamsift.message.html.elements cimport Style

cdef Style declarations(const unsigned char* data, Py_ssize_t start, Py_ssize_t end) except *
cdef int colour_attribute(const unsigned char* data, Py_ssize_t size) except? -1
cdef int agreed(int one, int other) noexcept
cdef Style either(Style one, Style other) noexcept
cdef bytes without_comments(bytes source)
