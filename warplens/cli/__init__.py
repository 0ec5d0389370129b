"""The command line."""

import sys


def main() -> None:
    try:
        # Imported here so that Ctrl-C during start-up is caught too.
        from .app import run_command

        status = run_command(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
