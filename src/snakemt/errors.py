"""The errors that are shown without a traceback."""


class UserError(Exception):
    """Names the file, line or key, the cause and the remedy. Printed without a traceback."""


class Interrupted(Exception):
    """The job could not go on, through no fault in its input. Running it again may do."""
