"""The errors that are not verdicts."""


class UsageError(ValueError):
    """A wrong call or an unreadable file. The command line exits 2."""


class UnavailableError(RuntimeError):
    """Nothing ran, or something asked for by name cannot run here. The command line exits 3."""
