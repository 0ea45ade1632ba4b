# What other compiled modules may reach in evidence.py.

from hamsift.model.counts cimport Counts

cdef double score_located(
    Counts counts, unsigned int* located, bint spam, long long weight, double* shares=*
) noexcept nogil
cpdef double surprise(double score, bint spam, double temperature) noexcept nogil
