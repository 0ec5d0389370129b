"""Starts WarpLens from a checkout; the installed `warplens` command is the same program."""

from warplens.cli import main

if __name__ == "__main__":
    main()
