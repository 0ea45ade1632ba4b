"""The default model, in four steps: `counts`, `weights`, `scoring` and `calibration`.

`parameters` has every tuned number, and `refit` runs the steps over all lessons. `classic` holds
the textbook methods. docs/model.md explains them all.
"""
