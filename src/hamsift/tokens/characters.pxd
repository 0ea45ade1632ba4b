# What other compiled modules may reach in characters.py.

cdef unsigned int letter_of(Py_UCS4 character) noexcept
cdef unsigned int shape_of(Py_UCS4 character) noexcept
