# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Reduce text to what it looks like: NFKC, nothing invisible, and one alphabet in each word.

Case is kept, line ends become LF, and blank space at both ends goes. `forms` is asked about
each character once, and its answers are kept in a table.
"""

import cython
from cython import Py_ssize_t, Py_UCS4, bint, p_const_uchar, uchar
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.libc.string import memset

from hamsift import limits
from hamsift.errors import LimitError

# A character's role. The first four are bits, so that a word's roles can be summed up.
_LATIN = cython.declare(uchar, 1)
_TWIN = cython.declare(uchar, 2)
_CYRILLIC = cython.declare(uchar, 4)
_FOREIGN = cython.declare(uchar, 8)
_OTHER = cython.declare(uchar, 16)
_MARK = cython.declare(uchar, 32)
_REPLACED = cython.declare(uchar, 64)
_ROLES = {
    "latin": _LATIN,
    "twin": _TWIN,
    "cyrillic": _CYRILLIC,
    "foreign": _FOREIGN,
    "other": _OTHER,
    "mark": _MARK,
}
# Sorting a run of combining marks takes quadratic time, and no language needs more (UAX 15).
_LONGEST_MARK_RUN = cython.declare(Py_ssize_t, 30)

_roles = cython.declare(uchar[0x110000])
_replacements = cython.declare(dict, {})


def normalise(text: str, marks: dict) -> str:  # type: ignore[type-arg]
    """Return the text normalised, and add the tricks that this undid to `marks`."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if not _is_plain(text):
        # There is no small capital Q, so generators borrow a letter of Old Norse.
        text = text.replace("ǫᴜ", "qu") if "ǫ" in text else text
        text = _Normaliser(marks).run(_as_shown(text) if "\u202e" in text else text)
    return text.strip()


@cython.cfunc
def _as_shown(text: str) -> str:
    """Turn round what a right-to-left override shows backwards."""
    import re

    return re.sub("\u202e([ -~]+)", lambda run: run[1][::-1], text, count=100_000)


@cython.cfunc
def _is_plain(text: str) -> bint:
    if not text.isascii():
        return False
    data = cython.cast(p_const_uchar, PyUnicode_DATA(text))
    odd: uchar = 0
    for at in range(len(text)):
        odd |= (data[at] < 9) | ((data[at] > 10) & (data[at] < 32)) | (data[at] == 127)
    return not odd


@cython.cfunc
def _role(character: Py_UCS4) -> uchar:
    code: cython.uint = ord(character)
    if not _roles[code]:
        from hamsift.message.letters import forms

        form = forms.plain_form(character)
        if form == character:
            _roles[code] = _ROLES[forms.role(character)]
        else:
            _replacements[code] = form
            _roles[code] = _REPLACED
    return _roles[code]


@cython.final
@cython.cclass
class _Normaliser:
    marks: dict[str, bool]
    out: cython.pointer[Py_UCS4]
    size: Py_ssize_t
    room: Py_ssize_t
    roles: uchar  # of all that was written

    def __init__(self, marks: dict[str, bool]) -> None:
        self.marks = marks

    def __dealloc__(self) -> None:
        PyMem_Free(self.out)

    def run(self, text: str) -> str:
        self.reserve(len(text))
        self.copy(text)
        if self.roles & (_TWIN | _CYRILLIC) and self.roles & _LATIN:
            disguised = self.fold_words(False)
            # With no real word of their alphabet around, words of twins alone are disguises too.
            if disguised and not self.roles & (_CYRILLIC | _FOREIGN):
                self.fold_words(True)
        text = PyUnicode_FromKindAndData(4, self.out, self.size)
        self.reserve(0)
        if self.roles & _MARK:
            import unicodedata

            return unicodedata.normalize("NFC", text)
        return text

    @cython.cfunc
    def reserve(self, room: Py_ssize_t) -> None:
        moved = PyMem_Realloc(self.out, room * cython.sizeof(Py_UCS4))
        if not moved:
            raise MemoryError
        self.out, self.room = cython.cast(cython.pointer[Py_UCS4], moved), room

    @cython.cfunc
    def copy(self, text: str) -> None:
        """Write each character's plain form. There is always room for the rest of `text`."""
        size = len(text)
        at: Py_ssize_t = -1
        while (at := self.copy_plain(text, at + 1)) < size:
            character = text[at]
            if _role(character) < _MARK:
                at -= 1  # It was only new.
            elif _role(character) == _MARK:
                self.put_mark(character)
            elif form := _replacements[ord(character)]:
                self.put_form(form, size - at)
            elif character == "\xad":
                continue  # A soft hyphen has honest work in a word.
            elif self.follows_ascii_letter() and at + 1 < size and _role(text[at + 1]) == _LATIN:
                self.marks["trick:invisible"] = True

    @cython.cfunc
    def copy_plain(self, text: str, at: Py_ssize_t) -> Py_ssize_t:
        """Copy up to the next mark, new character or one to replace, and return its place."""
        out, size, roles = self.out, self.size, self.roles
        kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
        end = len(text)
        while at < end:
            character = PyUnicode_READ(kind, data, at)
            role: uchar = _roles[ord(character)]
            if not 0 < role < _MARK:
                break
            out[size] = character
            roles |= role
            size += 1
            at += 1
        self.size, self.roles = size, roles
        return at

    @cython.cfunc
    def put_form(self, form: str, still_to_come: Py_ssize_t) -> None:
        needed = self.size + len(form) + still_to_come
        if needed > self.room:
            check_length(needed)
            self.reserve(needed + needed // 8)
        for character in form:
            role = _role(character)
            if role == _MARK:
                self.put_mark(character)
            else:
                self.out[self.size] = character
                self.size += 1
                self.roles |= role

    @cython.cfunc
    def put_mark(self, mark: Py_UCS4) -> None:
        is_accent = "\u0300" <= mark <= "\u0331"
        if not is_accent and self.follows_ascii_letter():
            self.marks["trick:invisible"] = True
            return
        run: Py_ssize_t = 0
        while run < self.size and _roles[ord(self.out[self.size - run - 1])] == _MARK:
            run += 1
        if run < _LONGEST_MARK_RUN:
            self.out[self.size] = mark
            self.size += 1
            self.roles |= _MARK

    @cython.cfunc
    def follows_ascii_letter(self) -> bint:
        last: cython.uint = ord(self.out[self.size - 1]) if self.size else 0
        return last < 128 and _roles[last] == _LATIN

    @cython.cfunc
    def fold_words(self, all_twins: bint) -> bint:
        """Rewrite each word of two alphabets in the one that it passes for. Tell if any was."""
        from hamsift.message.letters.forms import CYRILLIC_TWINS, LATIN_TWINS

        folded: bint = False
        in_cyrillic: bint = False
        start: Py_ssize_t = 0
        roles: uchar = 0
        for at in range(self.size + 1):
            role: uchar = _roles[ord(self.out[at])] if at < self.size else _OTHER
            if role != _OTHER:
                roles |= role & ~_MARK
                continue
            if roles & _TWIN and (all_twins or roles == _TWIN | _LATIN):
                # A word that could be in either alphabet follows the last word that could not.
                if not (in_cyrillic and self.fold(start, at, CYRILLIC_TWINS, _LATIN)):
                    self.fold(start, at, LATIN_TWINS, _TWIN)
                folded = True
            elif roles & _CYRILLIC:
                in_cyrillic = True
                if roles & _LATIN:
                    folded |= self.fold(start, at, CYRILLIC_TWINS, _LATIN)
            elif roles == _LATIN:
                in_cyrillic = False
            start, roles = at + 1, 0
        if folded:
            self.marks["trick:look-alike"] = True
        return folded

    @cython.cfunc
    def fold(self, start: Py_ssize_t, end: Py_ssize_t, twins: dict[str, str], role: uchar) -> bint:
        """Replace the word's letters of that role, if each of them has a twin."""
        for at in range(start, end):
            if _roles[ord(self.out[at])] == role and self.out[at] not in twins:
                return False
        for at in range(start, end):
            if _roles[ord(self.out[at])] == role:
                self.out[at] = twins[self.out[at]]
                _role(self.out[at])
        return True


def check_length(characters: Py_ssize_t) -> cython.int:
    if characters > limits.MESSAGE_BYTES:
        raise LimitError(f"the text has more than {limits.MESSAGE_BYTES:,} characters")
    return 0


for _code in range(32, 127):
    _roles[_code] = _LATIN if chr(_code).isalpha() else _OTHER
_roles[ord("\t")] = _roles[ord("\n")] = _OTHER
# Chinese characters and Korean syllables are all plain, and there are thousands to ask about.
memset(_roles + 0x4E00, _OTHER, 0xA000 - 0x4E00)
memset(_roles + 0xAC00, _OTHER, 0xD7A4 - 0xAC00)
# Mail is full of no-break spaces, which are not worth loading the Unicode tables for.
for _blank, _form in zip("\r\v\f\xa0", "\n\n\n ", strict=True):
    _roles[ord(_blank)], _replacements[ord(_blank)] = _REPLACED, _form
