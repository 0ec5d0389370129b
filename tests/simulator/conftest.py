import textwrap

import pytest

import warplens


@pytest.fixture
def launch():
    """Makes a request of source text whose first line is line 1."""

    def make(source, grid=1, block=32, **arguments):
        return warplens.load(textwrap.dedent(source).lstrip("\n"), grid=grid, block=block, **arguments)

    return make
