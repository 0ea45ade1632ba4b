# What other compiled modules may reach in origin.py.

from hamsift.message.content cimport Message

cdef list sender_tokens(Message message)
