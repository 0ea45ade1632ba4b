# What other compiled modules may reach in origin.py.

cdef list sender_tokens(message)
