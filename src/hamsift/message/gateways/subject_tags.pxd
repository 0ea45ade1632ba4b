# What other compiled modules may reach in subject_tags.py.

cdef str untagged(str subject)
cdef str untagged_in_format_1(str subject)
