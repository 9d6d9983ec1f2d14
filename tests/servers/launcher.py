"""The `sourcebook` command as tests start it: with cheap password hashes and the fake models."""

import gc
import os
import sys
import tempfile
from functools import partial

import bcrypt


def economise():
    """Leave out work that no test is about."""
    bcrypt.gensalt = partial(bcrypt.gensalt, rounds=4)
    # By default, a fifth of a start goes to collecting what imports have only just made.
    gc.set_threshold(50_000, 20, 20)


def main():
    if any(value.startswith("fake:") for value in os.environ.values()):
        from tests import fakes

        fakes.install()
    from core import cli

    cli.main()


def become(arguments, env, folder, log):
    """Make a forked process into what a new one would be."""
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    tempfile.gettempdir()  # Now, as imports do: later, a full folder would be passed over.
    os.chdir(folder)
    with log.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    sys.argv[1:] = arguments
    main()


if __name__ == "__main__":
    economise()
    main()
