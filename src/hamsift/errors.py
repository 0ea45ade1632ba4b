"""What hamsift raises on purpose. Each message is one line that a user can act on."""


class HamsiftError(Exception):
    """The base of every expected failure."""


class InputError(HamsiftError, ValueError):
    """A file, record, label or setting cannot be used as given."""


class LimitError(InputError):
    """A message is past one of the limits in `hamsift.limits`."""


class ModelError(HamsiftError):
    """The model cannot be opened, read or written."""


class LessonsLostError(HamsiftError):
    """A cluster lost some of a refit's lessons, and is ready for another attempt."""


class MissingExtraError(HamsiftError, ImportError):
    """A feature needs libraries that the core install leaves out."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"this needs the '{extra}' extra: in hamsift's source folder, "
            f"run pip install '.[{extra}]' or uv tool install '.[{extra}]'"
        )
