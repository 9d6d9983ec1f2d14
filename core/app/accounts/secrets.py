"""Making, hashing and keeping passwords and tokens."""

import base64
import hashlib
import os
import secrets
import tempfile
from pathlib import Path

import bcrypt

from core.errors import BadInput, Unavailable

SHORTEST_PASSWORD = 8
# Takes as long to check as a real hash, and matches no password.
NOBODYS_HASH = bcrypt.gensalt().decode() + "." * 31

# No 0, 1, i, l or o: the password is read from a terminal and typed.
_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"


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
