# What the modules that read HTML tell each other of an element.

# The kind of a tag or an attribute, as bits.
cdef enum:
    BLOCK = 1  # It separates words, and ends an open paragraph.
    VOID = 2  # It has no content and no end tag.
    RAW = 4  # It holds no tags,
    UNSEEN = 8  # and what it holds is not shown.
    SIBLING = 16  # It ends an open element of the same name.
    TABLE_PART = 32
    SCOPE = 64  # Tags inside it, other than table parts, end nothing outside it.
    STYLED = 128  # It bears on what can be seen.
    LINK = 256
    TABLE = 512
    PARAGRAPH = 1024
    HEADING = 2048
    BREAK = 4096

# A tag's name, or an attribute's within a tag.
cdef struct Name:
    unsigned long long key
    short index  # of its spelling
    unsigned short kind
    int open  # the depth of the innermost such element, or the number of an attribute's last tag

# What a style can say, as bits.
cdef enum:
    UNDISPLAYED = 1
    FADED = 2
    INVISIBLE = 4
    TINY = 8
    PICTURED = 16  # Something other than plain paper may lie behind the text.
    COLOURED = 32  # In `firm` only: a colour is !important.
    PLACED = 64  # These two hide text together,
    FAR_OFF = 128
    CLIPPED = 256  # and so does this with any of the rest.
    NO_HEIGHT = 512
    NO_MAX_HEIGHT = 1024
    NO_WIDTH = 2048
    NO_MAX_WIDTH = 4096
    BOXED = 0x2000  # It takes a size, as an inline element does not.
    VANISHED = 0x4000  # Scaled or cut down to nothing.
    CUT = 0x8000  # The same, if it is placed.
    INDENTED = 0x10000  # Its first line is off the screen.
    PUSHED = 0x20000  # All of it is,
    PULLED = 0x40000  # unless something inside is moved back.
    OVERHUNG = 0x80000  # Its first line starts past its edge, which hides it if it is clipped
    UNWRAPPED = 0x100000  # and does not wrap.
    ANYTHING = 0x1FFFFF

# Whether text is hidden, and how.
cdef enum:
    SEEN = 0
    BLANK = 1  # It leaves a gap.
    ROOMLESS = 2
    UNTIL_BREAK = 3  # A line break ends it.

# Colours are 0xRRGGBB, or one of these.
cdef enum:
    UNSET = -1
    UNKNOWN = -2
    TRANSPARENT = -3

cdef struct Style:
    unsigned int on, off
    unsigned int firm  # off, whatever weaker styles say
    int ink, paper
