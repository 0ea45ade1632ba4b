# What other compiled modules may reach in armour.py.

cdef str without_armour(str text)
