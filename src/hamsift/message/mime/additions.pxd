# What other compiled modules may reach in additions.py.

cdef bint is_local_hop(str received, bint brackets_only) except -1
cdef bint is_verdict(str precedence) except -1
