# What other compiled modules may reach in blend.py.

cimport cython

cdef struct Pair:  # a token's counts
    double ham
    double spam

cdef struct View:  # how the counts are read for one field of one message
    double own_ham  # what is left out
    double own_spam
    double ham_scale  # 1 / (n₀ · SMOOTHING)
    double spam_scale
    double held  # the share of the lessons that hold the field

cdef struct Sum:  # of a run of tokens
    double evidence
    size_t tokens
    size_t seen

@cython.final
cdef class Blend:
    cdef list parts
    cdef bint is_located
    cdef size_t count
    cdef void* tables[3]
    cdef double factors[3][2]
    cdef double mass[2]
    cdef double token_mass[2]
    cdef double field_mass[32][2]

    cdef void view(self, unsigned int* vector, bint spam, double weight, View* views) noexcept nogil
    cdef double class_ratio(self, double* own, size_t tokens) noexcept nogil
    cdef double share_holding(self, size_t field, size_t label, double* own) noexcept nogil
    cdef void look_up(self, unsigned int* keys, size_t count, Pair* pairs) noexcept nogil
    cdef bytes counts_of(self, bytes vector)

cdef bytes room_for_pairs(bytes vectors)
cdef Pair* pairs_in(bytes memory) noexcept
cdef Sum evidence(Pair* pairs, size_t count, View* view) noexcept nogil
