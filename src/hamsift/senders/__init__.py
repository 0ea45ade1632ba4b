"""Sender rules, which overrule the model's verdict. docs/senders.md describes them."""

from hamsift.senders.origin import Origin, origin_of

__all__ = ["Origin", "origin_of"]
