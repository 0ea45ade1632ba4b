# What other compiled modules may reach in additions.py.

cdef bint is_local_hop(str received) except -1
cdef str untagged(str subject)
