# What other compiled modules may reach in banners.py.

cdef tuple without_banners(str text)
