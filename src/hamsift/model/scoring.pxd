# What other compiled modules may reach in scoring.py.

from hamsift.model.blend cimport Sum, View

cdef struct Terms:  # of the raw score
    double total  # Σ unit·evidence
    double squares  # Σ unit²

cdef double add_field(Terms* terms, size_t field, Sum tokens, View* view) noexcept nogil
cdef double scale_of(Terms terms) noexcept nogil
