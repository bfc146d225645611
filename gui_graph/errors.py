"""The faults that we expect. Each message says what happened and what to do."""


class GUIGraphError(Exception):
    """The base of every expected fault."""


class UsageError(GUIGraphError, ValueError):
    """A wrong argument, option or set-up."""


class BusyError(GUIGraphError):
    """Something else is driving this run or this screen."""


class ArchiveError(GUIGraphError):
    """The archive cannot be read or written."""


class DesktopError(GUIGraphError):
    """The desktop is out of reach, or failed part-way through some input."""


class NoInputSent(DesktopError):
    """The desktop failed before any input left, so trying again is safe."""


class Stopped(GUIGraphError):
    """A stop was asked for while input was being sent."""


class ReplyError(GUIGraphError, ValueError):
    """A model's reply holds no usable action. The message is written for the model to read."""


class ModelUnavailable(GUIGraphError):
    """The model gave no reply. `code` is `model_unreachable`, `model_key_refused` or `model_request_refused`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
