"""A Naive Bayes spam filter that explains every verdict."""

__version__ = "0.1.0"
