"""Made-up colleagues."""

PASSWORD = "a made-up password"


def add_member(app, name):
    return app.people.add(app.accounts.owner(), name, PASSWORD)


def cookie_of(app, name, password=PASSWORD):
    return app.accounts.open_session(app.accounts.sign_in(name, password, None))
