# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type, index, valid-type, var-annotated"
"""The names of a page's tags and attributes, in a hash table: each becomes an object only once."""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uint, ulonglong
from cython.cimports.hamsift.message.html import elements
from cython.cimports.hamsift.message.html.elements import Name

from hamsift.message.html import visibility

_NAMES = {
    elements.BLOCK: """address article aside blockquote body br button caption center dd details
        dir div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li
        main marquee menu nav ol option p pre section select summary table tbody td textarea tfoot
        th thead tr ul xmp""",
    elements.VOID: """area base basefont bgsound br col embed frame head hr img input link meta
        source wbr""",
    elements.RAW: "script style title textarea xmp",
    elements.UNSEEN: "script style title",
    elements.SIBLING: "a button dd dt li option tbody td tfoot th thead tr",
    elements.TABLE_PART: "caption tbody td tfoot th thead tr",
    elements.SCOPE: "table td th",
    elements.BREAK: "br",
    elements.TABLE: "table",
    elements.PARAGRAPH: "p",
    elements.HEADING: "h1 h2 h3 h4 h5 h6",
    elements.STYLED: " ".join(visibility.TAGS),
}
_TAGS = cython.declare(dict, {})
for _kind, _names in _NAMES.items():
    for _name in _names.split():
        _TAGS[_name] = _TAGS.get(_name, 0) | _kind
_ATTRIBUTES = cython.declare(dict, dict.fromkeys(visibility.ATTRIBUTES, elements.STYLED))
_ATTRIBUTES.update(dict.fromkeys(("href", "src", "action", "xlink:href"), elements.LINK))

_GOLDEN_RATIO = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
_ends_name = cython.declare(cython.uchar[256])
for _character in "\0 \t\r\n\f/>=":
    _ends_name[ord(_character)] = True


class Names:
    """Names that do not fit share slot 0."""

    def __cinit__(self) -> None:
        self.marks, self.spellings = [], [""]

    def read(
        self, data: p_const_uchar, at: cython.pointer[Py_ssize_t], tag: cython.pointer[Name]
    ) -> cython.pointer[Name]:
        """Look up a tag's name, or with `tag` an attribute's, and move `at` past it."""
        key: ulonglong = tag.key if tag else 1
        start: Py_ssize_t = at[0]
        end: Py_ssize_t = start
        while not _ends_name[data[end]]:
            key = (key ^ (data[end] | 32)) * _GOLDEN_RATIO
            end += 1
        at[0] = end
        key |= 1
        slot: uint = key >> 55
        while self.slots[slot].key != key and (self.slots[slot].key or slot == 0):
            slot = (slot + 1) & 511
        name = cython.address(self.slots[slot])
        if name.key or self.meet(name, key, _lower(data + start, end - start), tag):
            return name
        return cython.address(self.slots[0])

    def meet(
        self, name: cython.pointer[Name], key: ulonglong, spelling: str, tag: cython.pointer[Name]
    ) -> bint:
        kind: uint = (_ATTRIBUTES if tag else _TAGS).get(spelling, 0)
        # Made-up names must not crowd out those that matter.
        if len(self.spellings) >= (500 if kind else 400):
            return False
        name[0] = Name(key, len(self.spellings), kind, 0)
        self.spellings.append(spelling)
        self.marks.append(f"{self.spellings[tag.index]}.{spelling}" if tag else spelling)
        return True


@cython.cfunc
def _lower(name: p_const_uchar, length: Py_ssize_t) -> str:
    letters = cython.declare(cython.char[40])
    letters[0] = 0
    length = min(length, 40)
    for at in range(length):
        is_usual = ord("a") <= name[at] | 32 <= ord("z") or ord("-") <= name[at] <= ord(":")
        letters[at] = name[at] | 32 if is_usual else ord("_")
    return letters[:length].decode("latin-1")
