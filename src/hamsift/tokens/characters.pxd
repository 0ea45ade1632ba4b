# What other compiled modules may reach in characters.py.

cdef enum:
    SPACE = 1
    ALONE = 2  # a word by itself
    LETTER = 4  # or a digit

cdef unsigned char KINDS[0x110000]  # one of those, or 0 until the character has been met
cdef unsigned int FORMS[0x110000]  # what is hashed: a letter's lower case, and 0 for a space
cdef unsigned int MARKS[0x110000]  # 9 for a digit, A for a capital, a for another letter, or itself

cdef void meet(str text, Py_ssize_t size) noexcept
