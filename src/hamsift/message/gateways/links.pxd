# What other compiled modules may reach in links.py.

cpdef list real_links(list links)
cdef str with_real_links(str text)
