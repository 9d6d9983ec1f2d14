"""Who is acting: the password, browser sessions and bearer tokens."""

from __future__ import annotations

import base64
import hashlib
import hmac
import ipaddress
import math
import os
import secrets
import tempfile
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import bcrypt
from itsdangerous import BadSignature, Signer

from core.errors import BadInput, Conflict, Forbidden, NotFound, Unavailable
from core.store import accounts as store
from core.store import saved_settings
from core.store.database import storable
from core.types import User
from core.types.people import TokenInfo
from core.wording import counted

if TYPE_CHECKING:
    from core.jobs.context import Context


SESSION_LIFETIME = timedelta(days=30)
TICKET_LIFETIME = timedelta(minutes=2)
LONGEST_TOKEN_NAME = 100

SHORTEST_PASSWORD = 8
# Takes as long to check as a real hash, and matches no password.
NOBODYS_HASH = bcrypt.gensalt().decode() + "." * 31

# No 0, 1, i, l or o: the password is read from a terminal and typed.
_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"


def network_of(address: str | None) -> str:
    """What attempts are counted under. One IPv6 client commands a whole /64."""
    try:
        parsed = ipaddress.ip_address(address or "")
    except ValueError:
        return "local"
    if isinstance(parsed, ipaddress.IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    if parsed.is_loopback:
        return "local"
    prefix = 32 if parsed.version == 4 else 64
    return str(ipaddress.ip_network((parsed.packed, prefix), strict=False))


def require_owner(user: User, to: str) -> None:
    if not user.is_owner:
        raise Forbidden(f"Only the owner can {to}.")


def _plain_name(typed: str) -> str:
    return storable(typed).strip().lower()


class Accounts:
    def __init__(self, core: Context) -> None:
        self._core = core

    @property
    def session_lifetime(self) -> timedelta:
        return SESSION_LIFETIME

    def owner(self) -> User:
        return store.owner(self._core.db)

    def user_named(self, name: str) -> User:
        user = store.user_named(self._core.db, _plain_name(name))
        if user is None:
            raise NotFound(f"There is no user named {name[:80]!r}.")
        return user

    def prepare(self) -> str | None:
        """Make sure that the owner has a password, and return it if it is a generated one."""
        given = self._access_password()
        with store.locked_password(self._core.db, self.owner().id) as stored:
            if given:
                unchanged = stored.hash if password_matches(given, stored.hash) else None
                stored.replace(unchanged or hash_password(given), "environment")
                return None
            if stored.source == "chosen":
                return None
            kept = read_password_file(self._password_file)
            if stored.source == "generated":
                return kept if kept and password_matches(kept, stored.hash) else None
            password = kept or new_password()
            write_password_file(self._password_file, password)
            stored.replace(hash_password(password), "generated")
            return password

    def set_password(self, user: User, password: str | None = None) -> str:
        """Set the owner's password, or generate one, and sign every browser out."""
        require_owner(user, "change this password")
        self._refuse_if_fixed(user)
        with store.locked_password(self._core.db, user.id) as stored:
            if password is None:
                password = new_password()
                write_password_file(self._password_file, password)
                stored.replace(hash_password(password), "generated")
            else:
                stored.replace(hash_password(checked_password(password)), "chosen")
                self._password_file.unlink(missing_ok=True)
        return password

    def password_is_fixed(self, user: User) -> bool:
        """Whether `ACCESS_PASSWORD` sets this user's password."""
        return user.is_owner and bool(self._access_password())

    def change_password(
        self, user: User, current: str, new: str, address: str | None, cookie: str | None = None
    ) -> None:
        """Change one's own password, and sign out every browser but the one with `cookie`."""
        self._refuse_if_fixed(user)
        new = checked_password(new)
        if not self._attempt(user, current, address):
            raise Forbidden("The current password is wrong.")
        with store.locked_password(self._core.db, user.id) as stored:
            stored.replace(hash_password(new), "chosen", self._session_hash(cookie))
            if user.is_owner:
                self._password_file.unlink(missing_ok=True)

    def sign_in(self, name: str, password: str, address: str | None) -> str:
        """Return a one-time ticket for `open_session`. An empty name means the owner."""
        db, name = self._core.db, _plain_name(name)
        user = store.user_named(db, name) if name else self.owner()
        if user is None:
            # An unknown name costs the same time and the same attempt as a known one.
            self._claim_attempt(self.owner(), address, digest(name))
            password_matches(password, NOBODYS_HASH)
        if user is None or not self._attempt(user, password, address):
            raise Forbidden("Wrong name or password.")
        if store.user_by_id(db, user.id) is None:
            raise Forbidden("This account is disabled. The owner can enable it again.")
        ticket = new_token()
        store.add_ticket(db, user.id, digest(ticket), TICKET_LIFETIME)
        return ticket

    def open_session(self, ticket: str) -> str:
        """Spend a ticket and return the value for the cookie."""
        token = new_token()
        if not store.trade_ticket(self._core.db, digest(ticket), digest(token), SESSION_LIFETIME):
            raise Forbidden("This sign-in has expired. Enter the password again.")
        return self._signer.sign(token).decode()

    def user_for_cookie(self, value: str | None) -> User | None:
        session = self._session_hash(value)
        return store.user_for_session(self._core.db, session) if session else None

    def sign_out(self, cookie: str | None) -> None:
        if session := self._session_hash(cookie):
            store.end_session(self._core.db, session)

    @cached_property
    def cookie_name(self) -> str:
        """Browsers share cookies between ports, so each installation has a name of its own."""
        settings = self._core.settings()
        # A copied home has the same owner; with a hosted database the home is disposable.
        place = "" if settings.database_url else settings.sourcebook_home
        return "sourcebook_" + digest(f"{self.owner().id} {place}")[:12]

    def create_token(self, user: User, name: str) -> str:
        name = name.strip()
        if not name or len(name) > LONGEST_TOKEN_NAME or not name.isprintable():
            raise BadInput(f"A token's name needs 1 to {LONGEST_TOKEN_NAME} printable characters.")
        token = "sb_" + new_token()
        if not store.add_token(self._core.db, user.id, name, digest(token)):
            raise Conflict(f"There is already a token named {name!r}. Revoke it or pick another.")
        return token

    def user_for_token(self, token: str) -> User | None:
        return store.user_for_token(self._core.db, digest(token))

    def tokens(self, user: User) -> list[TokenInfo]:
        return store.tokens(self._core.db, user.id)

    def revoke_token(self, user: User, name: str | None) -> list[str]:
        """The one of that name, or with None all of them. Returns their names."""
        revoked = store.delete_tokens(self._core.db, user.id, name and storable(name).strip())
        if name is not None and not revoked:
            raise NotFound(f"There is no token named {name[:LONGEST_TOKEN_NAME]!r}.")
        return revoked

    @property
    def _password_file(self) -> Path:
        return self._core.settings().sourcebook_home / "password"

    def _access_password(self) -> str | None:
        given = self._core.settings().access_password
        return given.get_secret_value() if given else None

    def _refuse_if_fixed(self, user: User) -> None:
        if self.password_is_fixed(user):
            raise Conflict("ACCESS_PASSWORD sets the password. Change it there, or unset it first.")

    def _attempt(self, user: User, password: str, address: str | None) -> bool:
        self._claim_attempt(user, address)
        if right := self._is_password(user, password):
            store.clear_attempts(self._core.db, user.id, network_of(address))
        return right

    def _claim_attempt(self, user: User, address: str | None, unknown_name: str = "") -> None:
        seconds = store.claim_attempt(self._core.db, user.id, network_of(address), unknown_name)
        if wait := math.ceil(seconds):
            raise Forbidden(f"Too many wrong passwords. Try again in {counted(wait, 'second')}.")

    def _is_password(self, user: User, password: str) -> bool:
        if user.is_owner and (given := self._access_password()):
            return hmac.compare_digest(digest(given), digest(password))
        return password_matches(password, store.password_hash(self._core.db, user.id))

    @cached_property
    def _signer(self) -> Signer:
        if given := self._core.settings().cookie_secret:
            key = given.get_secret_value()
        else:
            owner_id = self.owner().id
            key = saved_settings.keep_first(self._core.db, owner_id, "cookie_secret", new_token())
        return Signer(key, salt="session", key_derivation="hmac", digest_method=hashlib.sha256)

    def _session_hash(self, cookie: str | None) -> str | None:
        if not cookie or not cookie.isascii():
            return None
        try:
            return digest(self._signer.unsign(cookie).decode())
        except BadSignature:
            return None


def new_password() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(4))


def new_token() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """Enough for random tokens, which cannot be guessed however fast the hash is."""
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _fit_for_bcrypt(password: str) -> bytes:
    """bcrypt takes at most 72 bytes."""
    return base64.b64encode(bytes.fromhex(digest(password)))


def hash_password(password: str) -> str:
    return bcrypt.hashpw(_fit_for_bcrypt(password), bcrypt.gensalt()).decode()


def checked_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise BadInput(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return password


def password_matches(password: str, password_hash: str | None) -> bool:
    if not password_hash:
        return False
    return bcrypt.checkpw(_fit_for_bcrypt(password), password_hash.encode())


def read_password_file(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8").strip() or None
    except (OSError, UnicodeDecodeError):
        return None


def write_password_file(path: Path, password: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # mkstemp creates the file with mode 0600, so others can never read it.
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".password-")
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(password + "\n")
        Path(draft).replace(path)
    except OSError as error:
        raise Unavailable(
            f"The password cannot be kept in {path.parent} ({error.strerror}). "
            "Set ACCESS_PASSWORD, or a SOURCEBOOK_HOME that you can write to."
        ) from None
