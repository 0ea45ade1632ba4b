# What other compiled modules may reach in entities.py.

cdef str unescape(bytes source, Py_ssize_t at, Py_ssize_t end, bint in_attribute)
