# What other compiled modules may reach in chains.py.

cimport cython

from hamsift.message.html.elements cimport Style

# One part of a selector. Its bit, in the masks of steps, is its place in `Chains.steps`.
cdef struct Step:
    unsigned long long names  # those that the element must have
    bint is_first, is_last
    bint is_child  # The step before must match the parent, and not just any ancestor.
    Style style

# The steps that an open element matches, and those that it or any ancestor does.
cdef struct Matches:
    unsigned long long own, within

@cython.final
cdef class Chains:
    cdef Step steps[64]
    cdef int count
    cdef dict bits  # of each name: a tag as str, and a class or an ID as bytes
    cdef unsigned long long names  # of the element in hand
    cdef Matches* matches  # by depth

    cdef bint add(self, bytes selector, Style style) except -1
    cdef int note(self, name) except -1
    cdef Style enter(self, str tag, Py_ssize_t depth) except *
