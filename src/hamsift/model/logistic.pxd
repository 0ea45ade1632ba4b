# What other compiled modules may reach in logistic.py.

cdef double logistic(double odds) noexcept
cdef double belief(double odds, bint spam, double wrong_own, double wrong_other) noexcept
