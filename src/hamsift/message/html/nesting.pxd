# What other compiled modules may reach in nesting.py.

cimport cython

from hamsift.message.html.elements cimport Name
from hamsift.message.html.visibility cimport Cascade

cdef struct Element:
    Name* name
    int outer  # what `name.open` was before
    int scope, styled  # the depths of the nearest such elements
    int hidden

@cython.final
cdef class Nesting:
    cdef Cascade cascade
    cdef Element* stack
    cdef int depth
    cdef Name nameless
    cdef Name* table
    cdef Name* paragraph

    cdef Element* holder(self) noexcept
    cdef bint prepare(self, Name* tag) noexcept
    cdef int push(self, Name* tag, str spelling, bint is_styled) except -1
    cdef void break_line(self) noexcept
    cdef void end(self, Name* tag) noexcept
    cdef bint close(self, Name* tag) noexcept
    cdef void pop_to(self, int depth) noexcept
