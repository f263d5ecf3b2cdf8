"""The one error that is meant for users' eyes."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the cause, then the way out.

    Examples
    --------
    >>> from imputers import make_imputer
    >>> make_imputer("ci", k=0).fit([[1.0]])
    Traceback (most recent call last):
    imputers.errors.InputError: CI needs a whole number of at least 1 for k, not 0.
    """
