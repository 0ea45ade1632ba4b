# What other compiled modules may reach in transfer.py.

cpdef bytes decode_body(bytes body, str encoding)
cdef bytes from_base64(bytes encoded)
cdef bytes unescape(bytes encoded, unsigned char escape)
