"""The default model, in four steps: `counts`, `weights`, `scoring` and `calibration`.

`parameters` has every tuned number, and `refit` runs the steps over all lessons in a `workspace`.
`copies` and `runs` help to weigh, `blend` and `windows` to score, and `logistic` to calibrate.
`layers` and `advice` add a user's model and the starter. `classic` holds the textbook methods.
docs/model.md explains them all.
"""
