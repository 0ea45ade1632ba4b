# What other compiled modules may reach in css_values.py.

cdef bint opens_number(unsigned char byte) noexcept
cdef bint ends_number(unsigned char byte) noexcept
cdef const char* left_margin(const char* margins) noexcept
cdef const char* argument(const char* function) noexcept
cdef bint is_box(const char* display) noexcept
cdef bint is_faint(const char* share) noexcept
cdef double to_pixels(const char* length) noexcept
cdef bint leaves_nothing(const char* effect) noexcept
cdef bint is_empty_rectangle(const char* edges) noexcept
cdef bint is_nothing(const char* length) noexcept
cdef (double, Py_ssize_t) first_number(const char* value) noexcept
cdef int to_colour(const char* value) except? -1
cdef int named_colour(const char* name) except? -1
cdef int hex_colour(const char* digits) noexcept
