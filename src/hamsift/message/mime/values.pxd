# What other compiled modules may reach in values.py.

cdef str keyword(str value)
cdef str parameter(str value, str wanted, str assumed=*)
cdef str decode_value(str value, str label, str assumed=*)
