"""The kinds of failure. Each message is one line that gives the cause and the next step."""

from typing import ClassVar, Literal

Kind = Literal["permanent", "passing", "bad_arguments", "missing_setup", "refused"]


class Failure(Exception):
    """Something went wrong, and trying again will not help."""

    kind: ClassVar[Kind] = "permanent"
    exit_status: ClassVar[int] = 1


class Passing(Failure):
    """A time-out, a rate limit or an outage: the same request may work later."""

    kind = "passing"


class BadArguments(Failure):
    """The input cannot be used as given; other input may work."""

    kind = "bad_arguments"


class Misuse(BadArguments):
    """The command line or the configuration is wrong."""

    exit_status = 2


class MissingSetup(Failure):
    """A key, a program, a device or a setting is missing."""

    kind = "missing_setup"
    exit_status = 2


class Refused(Failure):
    """The user or a safety rule said no."""

    kind = "refused"


class ImagesRefused(Failure):
    """The model will not take the newest message's pictures, so they must be put into words."""


class Unfinished(Exception):
    """The work stopped at a limit, and the user has been told which."""


class Cancelled(Exception):
    """The user stopped the work. Not a `Failure`, so that no recovery swallows it."""
