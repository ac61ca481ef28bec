"""Handle Tokenloupe's own bugs: log the details, and tell the user that the fault is ours."""

import logging
import secrets
import traceback

from tokenloupe.core.errors import TokenloupeError


class InternalError(TokenloupeError):
    """A bug in Tokenloupe, which has been logged."""


def report_failure(failure: BaseException | str) -> InternalError:
    """Log an unexpected exception, or the text that `describe_failure` made of one, and return the error to show."""
    number = secrets.token_hex(3)
    description = failure if isinstance(failure, str) else describe_failure(failure)
    logging.getLogger("tokenloupe").error("Unexpected failure %s\n%s", number, description)
    return InternalError(
        "Something went wrong in Tokenloupe.",
        f"The fault is ours, not your input's. The log has the details under {number}; please report them.",
    )


def describe_failure(error: BaseException) -> str:
    """Write the traceback of an exception and its causes. Messages are left out, since they can quote a user's text."""
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(error)
    parts = []
    while link is not None:
        parts.append("".join(link.stack.format()) + link.exc_type.__qualname__)
        link = link.__cause__ or link.__context__
    return "\nwhich led to:\n".join(reversed(parts))
