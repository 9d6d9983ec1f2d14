"""Made-up colleagues."""

import functools
from unittest import mock

import bcrypt

PASSWORD = "a made-up password"


def cheap_hashing():
    """A hash holds its own cost, so these are quick to check in any process."""
    return mock.patch("bcrypt.gensalt", functools.partial(bcrypt.gensalt, rounds=4))


def add_member(app, name):
    with cheap_hashing():
        return app.people.add(app.accounts.owner(), name, PASSWORD)


def cookie_of(app, name, password=PASSWORD):
    return app.accounts.open_session(app.accounts.sign_in(name, password, None))
