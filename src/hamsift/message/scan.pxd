# What other compiled modules may reach in scan.py.

cdef Py_ssize_t find(const unsigned char* data, unsigned char byte, Py_ssize_t at, Py_ssize_t end) noexcept
cdef Py_ssize_t line_end(const unsigned char* data, Py_ssize_t at, Py_ssize_t end) noexcept
cdef bint opens(const char* text, const char* word) noexcept
cdef Py_ssize_t search(bytes data, const char* word, Py_ssize_t at) noexcept
cdef str lowered(str text, Py_ssize_t start, Py_ssize_t end)
cdef Py_ssize_t find_word(str text, str word, Py_ssize_t at) except -2
