# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type, name-defined, var-annotated"
"""Match selectors of several parts, such as `.wrap > p.note.small`, as elements open.

Names and steps are bits of one machine word each, so an element costs the same however deep it is.
"""

import cython
from cython import Py_ssize_t, bint, ulonglong
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free
from cython.cimports.hamsift.message.html.css import either
from cython.cimports.hamsift.message.html.elements import UNSET, Style

from hamsift import limits

_WORD_BITS = cython.declare(cython.int, 64)
_ONE = cython.declare(ulonglong, 1)
_NAME_MARKS = b"-_.#> \t\r\n"


class Chains:
    def __cinit__(self) -> None:
        self.bits = {}
        size = cython.sizeof(self.matches[0])
        self.matches = cython.cast("Matches*", PyMem_Calloc(limits.HTML_DEPTH + 1, size))
        if not self.matches:
            raise MemoryError

    def __dealloc__(self) -> None:
        PyMem_Free(self.matches)

    def add(self, selector: bytes, style: Style) -> bint:
        """Take a rule in, unless its selector has other syntax or there is no room."""
        if not selector.translate(None, _NAME_MARKS).isalnum():
            return False
        parts = _parts(selector)
        name_count = len(self.bits) + sum([len(names) for names, _ in parts])
        if not parts or max(self.count + len(parts), name_count) > _WORD_BITS:
            return False
        for index, (names, is_child) in enumerate(parts):
            step = cython.address(self.steps[self.count])
            for name in names:
                bit: ulonglong = self.bits.setdefault(
                    name, 1 << cython.cast(object, len(self.bits))
                )
                step.names |= bit
            step.is_first, step.is_last = index == 0, index == len(parts) - 1
            step.is_child, step.style = is_child, style
            self.count += 1
        return True

    def note(self, name: object) -> cython.int:
        """Take in a name of the element in hand."""
        bit: ulonglong = self.bits.get(name, 0)
        self.names |= bit
        return 0

    def enter(self, tag: str, depth: Py_ssize_t) -> Style:
        """Return what the rules say of the element in hand, which is at `depth`."""
        self.note(tag)
        style = Style(0, 0, 0, UNSET, UNSET)
        above = self.matches[depth - 1]
        if tag == "tr":
            above.own = 0  # Browsers may put a tbody between it and its parent.
        own: ulonglong = 0
        for index in range(self.count if self.names else 0):
            step = cython.address(self.steps[index])
            before: ulonglong = (above.own if step.is_child else above.within) << 1
            if self.names & step.names == step.names and (step.is_first or before >> index & 1):
                own |= _ONE << index
                if step.is_last:
                    style = either(style, step.style)
        self.matches[depth].own, self.matches[depth].within = own, own | above.within
        self.names = 0
        return style


@cython.cfunc
def _parts(selector: bytes) -> list[tuple[list[str | bytes], bool]]:
    """Return each part's names, and whether a ">" comes before it."""
    parts: list[tuple[list[str | bytes], bool]] = []
    is_child = False
    for word in selector.replace(b">", b" > ").split():
        # Browsers supply these two where their tags are left out.
        is_implied = not parts and word.lower() in (b"html", b"body")
        if word != b">" and not is_implied:
            if is_child and not parts:
                return []
            tag, *others = word.replace(b".", b"\0.").replace(b"#", b"\0#").split(b"\0")
            tags = [tag.decode().lower()] if tag else []
            parts.append(([*tags, *others], is_child))
        is_child = word == b">"
    return [] if is_child else parts
