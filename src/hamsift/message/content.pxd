# What other compiled modules may reach in content.py.

cimport cython

@cython.final
cdef class Message:
    cdef readonly bint is_mail
    cdef readonly str subject
    cdef readonly str text  # what a reader sees
    # (lower-case name, value) of the headers that may be evidence, in order, less the subject.
    cdef readonly list headers
    cdef readonly list filenames
    cdef readonly list links  # the href and src targets in HTML
    # Words: MIME types, charsets, transfer encodings, HTML tags and attributes, marks of tricks.
    cdef readonly str structure
    # The real From address, in lower case. It is "" if there is none, or more than one.
    cdef readonly str sender
    cdef readonly str sender_name  # the rest of the From header
    # (lower-case name, raw value) of Authentication-Results and References.
    cdef readonly list checks
    # (name, value) of a record's fields, or None if the message is no record.
    cdef public list fields
