"""Errors that name a cause and a remedy, and keep their type across gRPC."""

import errno
import logging


class PlotreelError(Exception):
    """`code` names a gRPC status, and `reason` is the cause in a form that programs can read."""

    code = "INTERNAL"

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or self.code

    def facts(self) -> dict[str, str]:
        """The arguments of `from_code`."""
        return {"code": self.code, "reason": self.reason, "message": str(self)}


class BadInput(PlotreelError):
    code = "INVALID_ARGUMENT"


class NotFound(PlotreelError):
    code = "NOT_FOUND"


class Refused(PlotreelError):
    """The request is well formed, but something must be put right first."""

    code = "FAILED_PRECONDITION"


class Unauthenticated(PlotreelError):
    code = "UNAUTHENTICATED"


class Denied(PlotreelError):
    code = "PERMISSION_DENIED"


class Exhausted(PlotreelError):
    code = "RESOURCE_EXHAUSTED"


class Unavailable(PlotreelError):
    code = "UNAVAILABLE"


class Cancelled(PlotreelError):
    code = "CANCELLED"


def from_code(code: str, message: str, reason: str = "") -> PlotreelError:
    kinds = {kind.code: kind for kind in PlotreelError.__subclasses__()}
    return kinds.get(code, PlotreelError)(message, reason or code)


def disk_full() -> Exhausted:
    return Exhausted("The disk is full. Free some space and try again.", "DISK_FULL")


def explain(error: Exception) -> PlotreelError:
    """Any exception as users should see it."""
    if isinstance(error, PlotreelError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full()
    if isinstance(error, OSError) and error.filename:
        return Refused(f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions.", "FILE")
    logging.getLogger("plotreel").error("Unexpected error", exc_info=error)
    # Its words stay in the log, which hides secrets.
    return PlotreelError(f"Unexpected {type(error).__name__}. The server's log has the details.")


def within(name: str, value: float, low: float, high: float) -> None:
    """Refuses a value that is past a stated limit."""
    if not low <= value <= high:
        raise BadInput(f"{name} must be from {low:,} to {high:,}, not {value:,}.", "LIMIT")


def require_format(version: int, known: int, what: object) -> None:
    """Refuses what a later release stored."""
    if version > known:
        raise Refused(f"A newer plotreel made {what}. Upgrade to open it.", "FORMAT_VERSION")


def unreadable(path: object, cause: object) -> BadInput:
    return BadInput(f"{path} cannot be read: {cause}. Replace the file, or leave it out.", "BAD_MEDIA")
