# What other compiled modules may reach in counts.py.

cimport cython

cdef extern from *:
    void prefetch "__builtin_prefetch" (const void* address) nogil

cdef struct Slot:
    unsigned int key
    unsigned int row

cdef struct Totals:
    long long lessons[2]
    long long mass[2]
    long long token_mass[2]
    long long field_mass[32][2]

cdef unsigned int* hashes_of(unsigned int* vector) noexcept nogil
cdef size_t tokens_in(unsigned int* vector) noexcept nogil
cdef size_t length_of(unsigned int* vector) noexcept nogil
cdef unsigned int* words_of(bytes vector) except NULL

@cython.final
cdef class Counts:
    cdef object memory
    cdef Slot* slots
    cdef unsigned int* table
    cdef unsigned int rows
    cdef int bits
    cdef Totals sums

    cpdef int reserve(self, size_t tokens) except -1
    cdef size_t home(self, unsigned int key) noexcept nogil
    cdef size_t find(self, unsigned int key) noexcept nogil
    cdef unsigned int claim(self, unsigned int key) noexcept nogil
    cdef void warm(self, unsigned int* keys, size_t count, size_t stride) noexcept nogil
    cdef void find_rows(self, unsigned int* keys, size_t count, unsigned int* rows) noexcept nogil
    cdef void add_rows(self, unsigned int* located, bint spam, long long weight) noexcept nogil
    cdef void deal(self, int bits, size_t* sizes, unsigned int** cursors) noexcept nogil
