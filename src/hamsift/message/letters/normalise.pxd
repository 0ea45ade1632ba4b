# What other compiled modules may reach in normalise.py.

cdef str normalise(str text, dict marks)
cdef int check_length(Py_ssize_t characters) except -1
