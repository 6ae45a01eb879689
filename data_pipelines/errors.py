"""The errors that users can fix themselves."""


class InputError(ValueError):
    """A user's mistake. The message names the file, the cause and the fix.

    The command line prints it without a traceback.
    """


class NoPersonError(InputError):
    """A clip was read, but shows nobody who could be identified."""


class SeveralPeopleError(InputError):
    """A clip shows several people, and nothing says who is meant."""


class LimitError(InputError):
    """Input is larger than a stated limit."""
