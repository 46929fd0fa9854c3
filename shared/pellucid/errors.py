"""Errors meant for users. Each message names the thing, the cause and the remedy."""


class PellucidError(Exception):
    """Shown as a sentence, without a traceback."""


class InputError(PellucidError, ValueError):
    """A file, a setting or an argument cannot be used as given."""


class LimitError(InputError):
    """Input is past a stated limit."""


class NotFoundError(PellucidError, LookupError):
    """A data set, run, job, case or stored file does not exist."""


class AccessError(PellucidError):
    """The user's role does not allow this."""


class JobError(PellucidError):
    """A job that was waited for failed or was cancelled."""


class UnavailableError(PellucidError):
    """The database cannot be reached, or cannot write. Trying again later may work."""
