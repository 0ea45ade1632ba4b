# What other compiled modules may reach in visibility.py.

cimport cython

from hamsift.message.html.chains cimport Chains
from hamsift.message.html.elements cimport Style

@cython.final
cdef class Cascade:
    cdef bytes source
    cdef dict rules  # by selector: a tag as str, as `Names` has it, and any other as bytes
    cdef Chains chains  # the longer selectors that may hide text, if there are any
    cdef Py_ssize_t rule_count
    cdef bint has_qualified_rule  # such as p.note
    cdef Style attributes, selected, inline  # of the element in hand, weakest first
    cdef Style* inherited  # what each open element hands down, by depth

    cdef int note(self, str tag, str attribute, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int enter(self, str tag, bint is_block, Py_ssize_t parent, Py_ssize_t depth) except -1
    cdef void doubt(self, Py_ssize_t depth) noexcept
    cdef void unindent(self, Py_ssize_t depth) noexcept
    cdef int select(self, selector) except -1
    cdef int add_sheet(self, Py_ssize_t start, Py_ssize_t end, bint always) except -1
    cdef int add_rule(self, bytes selectors, Style style, bint always) except -1
    cdef bint add_chain(self, bytes selector, Style style) except -1

cdef bint always_applies(bytes media) except -1
