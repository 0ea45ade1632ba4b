"""scikit-learn estimators: `MultinomialNB` for counts, `SpamClassifier` for texts and mail."""

from importlib.util import find_spec

from hamsift.errors import MissingExtraError

if not find_spec("sklearn"):
    raise MissingExtraError("sklearn")

from hamsift.sklearn.counts import MultinomialNB
from hamsift.sklearn.messages import SpamClassifier

__all__ = ["MultinomialNB", "SpamClassifier"]
