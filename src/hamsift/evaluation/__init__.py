"""Measure a method on labelled messages, in models of its own that are kept only in memory.

`examples` → `trials`, which drive the `methods` → `metrics` → `report` and its `charts`.
"""
