# What other compiled modules may reach in kinds.py.

from hamsift.message.mime.parts cimport Part

cdef str kind_of_part(Part part)
