"""The one error type for mistakes that are the user's to fix."""


class UserError(Exception):
    """Names the file, line or key, the cause and the remedy. Printed without a traceback."""
