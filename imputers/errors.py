"""The one error that is meant for users' eyes."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the cause, then the way out."""
