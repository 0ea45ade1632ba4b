"""Open the files that hold text or other files, with a bound on the work that they can cause.

The bound is a count of function calls, since a time limit would make verdicts depend on the load.
Each kind has a module of its name, whose `contents` yields the kind and bytes of what a file holds.
"""

import sys
from importlib import import_module
from types import BuiltinFunctionType, FrameType

from hamsift import limits
from hamsift.message.attachments.kinds import PDF

# One call can unpack a whole stream, so this price bounds memory.
_UNPACKING_STEPS = 5000


class _Exhausted(BaseException):
    """Libraries that forgive broken files catch any `Exception`, and go on."""


class Containers:
    """Those of one mail, which share its steps."""

    def __init__(self) -> None:
        self.left = limits.ATTACHMENT_STEPS

    def contents(self, kind: str, data: bytes) -> list[tuple[str, bytes]]:
        """List what a file holds, as far as its first flaw or the last step."""
        if self.left < 0 or (kind == PDF and len(data) > limits.PDF_BYTES):
            return []
        items = import_module(f"{__package__}.{kind}").contents(data)
        taken = []
        profiler = sys.getprofile()
        try:
            sys.setprofile(self._count)
            for item in items:
                taken.append(item)
        except (Exception, _Exhausted):
            pass
        finally:
            sys.setprofile(profiler if callable(profiler) else None)
        return taken

    def _count(self, frame: FrameType, event: str, callee: BuiltinFunctionType) -> None:
        if event == "call":
            self.left -= 1
        elif event == "c_call":
            self.left -= _UNPACKING_STEPS if callee.__name__ == "decompress" else 1
        if self.left < 0 and frame.f_code is not Containers.contents.__code__:
            raise _Exhausted
