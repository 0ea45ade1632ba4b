# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
# mypy: disable-error-code="attr-defined, has-type, name-defined, valid-type"
"""The stack of open HTML elements, and which of them are hidden.

No tree is built. It follows browsers' rules for missing end tags far enough to know where hidden
text ends.
"""

import cython
from cython import bint
from cython.cimports.cpython.mem import PyMem_Calloc, PyMem_Free
from cython.cimports.hamsift.message.html import elements
from cython.cimports.hamsift.message.html.elements import SCOPE, TABLE_PART, Name
from cython.cimports.hamsift.message.html.visibility import Cascade

from hamsift import limits

_DEPTH = cython.declare(cython.int, limits.HTML_DEPTH)


class Nesting:
    def __cinit__(self, cascade: Cascade) -> None:
        self.cascade = cascade
        self.stack = cython.cast("Element*", PyMem_Calloc(_DEPTH + 1, cython.sizeof(self.stack[0])))
        if not self.stack:
            raise MemoryError
        self.table = self.paragraph = self.stack[0].name = cython.address(self.nameless)

    def __dealloc__(self) -> None:
        PyMem_Free(self.stack)

    def holder(self):  # type: ignore[no-untyped-def]
        """Return the element that text goes in."""
        if self.stack[self.depth].name.kind & (SCOPE | TABLE_PART) in (SCOPE, TABLE_PART):
            # Browsers move what stands between cells to before the table.
            return self.stack + max(self.table.open - 1, 0)
        return self.stack + self.depth

    def prepare(self, tag: cython.pointer[Name]) -> bint:
        """End what a start tag ends, and tell whether it opens an element."""
        if tag.kind & (elements.VOID | elements.UNSEEN):
            return False
        if tag.kind & TABLE_PART and not self.table.open:
            return False
        if tag.kind & elements.BLOCK:
            self.close(self.paragraph)
        if tag.kind & TABLE_PART and self.stack[self.depth].scope > self.table.open:
            self.pop_to(self.stack[self.depth].scope)
        if tag.kind & elements.SIBLING:
            self.close(tag)
        if tag.kind & elements.TABLE:
            self.table = tag
        elif tag.kind & elements.PARAGRAPH:
            self.paragraph = tag
        return True

    def push(self, tag: cython.pointer[Name], spelling: str, is_styled: bint) -> cython.int:
        if self.depth == _DEPTH:
            self.stack[self.depth].styled = self.stack[self.depth].hidden = 0
            return 0
        element = self.stack[self.depth]
        self.depth += 1
        element.name, element.outer, tag.open = tag, tag.open, self.depth
        if tag.kind & SCOPE:
            element.scope = self.depth
        if is_styled or tag.kind & elements.STYLED or self.cascade.rule_count:
            is_block: bint = tag.kind & elements.BLOCK != 0
            element.hidden = self.cascade.enter(spelling, is_block, element.styled, self.depth)
            element.styled = self.depth
        self.stack[self.depth] = element
        return 0

    def break_line(self) -> cython.void:
        """An indent moves only the first line."""
        depth = self.depth
        while self.stack[depth].hidden == elements.UNTIL_BREAK:
            self.stack[depth].hidden = elements.SEEN
            self.cascade.unindent(self.stack[depth].styled)
            depth -= 1

    def end(self, tag: cython.pointer[Name]) -> cython.void:
        if tag.kind & self.stack[self.depth].name.kind & elements.HEADING:
            tag = self.stack[self.depth].name  # The end of any heading ends another.
        # Browsers keep a block open when an inline element around it ends, and its paper too.
        paper_may_stay = self.depth > tag.open and not tag.kind & elements.BLOCK
        if self.close(tag) and paper_may_stay and not self.stack[self.depth].hidden:
            self.cascade.doubt(self.depth)
            self.stack[self.depth].styled = self.depth

    def close(self, tag: cython.pointer[Name]) -> bint:
        """End the innermost such element, unless a table or a cell stands in the way."""
        is_structural = tag.kind & (TABLE_PART | SCOPE)
        barrier = self.table.open if is_structural else self.stack[self.depth].scope
        if tag.open == 0 or tag.open < barrier:
            return False
        self.pop_to(tag.open)
        return True

    def pop_to(self, depth: cython.int) -> cython.void:
        while self.depth >= depth:
            self.stack[self.depth].name.open = self.stack[self.depth].outer
            self.depth -= 1
