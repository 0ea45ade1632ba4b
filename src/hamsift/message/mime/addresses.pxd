# What other compiled modules may reach in addresses.py.

cdef tuple mailbox(str value)
