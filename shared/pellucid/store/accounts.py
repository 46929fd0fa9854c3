"""Users, their sessions, and the record of what they did.

With no accounts, the dashboard has one user, who signs in by a link. The first account ends that.
"""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, fields
from functools import cache
from typing import Literal, get_args

from sqlalchemy import Connection, func, select

from pellucid.errors import AccessError, InputError, NotFoundError
from pellucid.store import tables
from pellucid.store.database import Database, Now
from pellucid.store.tables import audit_log, sessions, sign_in_attempts, users

Role = Literal["viewer", "member", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
SESSION_SECONDS = 7 * 86_400
MIN_PASSWORD_LENGTH = 10
_ATTEMPT_WINDOW_SECONDS = 15 * 60
_ATTEMPTS_PER_NAME = 5
_ATTEMPTS_PER_ADDRESS = 50


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    has_account: bool = True

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


LOCAL_USER = User("local", "admin", has_account=False)
"""Whoever holds the database URL, or the sign-in link of a server without accounts."""


@dataclass(frozen=True)
class AuditEntry:
    created: float
    owner: str
    action: str
    subject: str


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def users(self) -> list[User]:
        with self._database.read() as connection:
            rows = connection.execute(select(users.c.name, users.c.role).order_by(users.c.name))
            return [User(*row) for row in rows]

    def user(self, name: str) -> User:
        with self._database.read() as connection:
            return _user(connection, name)

    def add(self, name: str, role: str, password: str) -> User:
        name = _folded(name)
        if not name or len(name) > 100 or not name.isprintable() or name == LOCAL_USER.name:
            raise InputError(
                f"An account needs a name of 1 to 100 characters other than {LOCAL_USER.name!r}."
            )
        row = {"name": name, "role": _checked_role(role), "password_hash": _password_hash(password)}
        with self._database.write() as connection:
            if connection.scalar(select(users.c.name).where(users.c.name == name)):
                raise InputError(f"The account {name!r} exists already.")
            connection.execute(users.insert().values(**row, created=Now()))
            # The link must not come back to life if every account is removed.
            connection.execute(sessions.delete().where(sessions.c.owner == LOCAL_USER.name))
            connection.execute(tables.secrets.delete().where(tables.secrets.c.name == "link"))
            return _user(connection, name)

    def set_role(self, name: str, role: str) -> None:
        with self._database.write() as connection:
            this = users.c.name == _user(connection, name).name
            connection.execute(users.update().where(this).values(role=_checked_role(role)))

    def set_password(self, name: str, password: str) -> None:
        """Ends the user's sessions and lifts a lock-out."""
        hashed = _password_hash(password)
        with self._database.write() as connection:
            name = _user(connection, name).name
            connection.execute(users.update().where(users.c.name == name).values(password_hash=hashed))
            connection.execute(sessions.delete().where(sessions.c.owner == name))
            connection.execute(sign_in_attempts.delete().where(sign_in_attempts.c.name == name))

    def remove(self, name: str) -> None:
        with self._database.write() as connection:
            name = _user(connection, name).name
            connection.execute(users.delete().where(users.c.name == name))
            connection.execute(sessions.delete().where(sessions.c.owner == name))

    def sign_in(self, name: str, password: str, address: str) -> str:
        """A session token. Attempts are counted before they are checked, so a burst gains nothing."""
        from argon2 import PasswordHasher
        from argon2.exceptions import VerificationError

        name, attempts = _folded(name).replace("\0", "")[:200], sign_in_attempts
        count = select(func.count()).select_from(attempts)
        with self._database.write() as connection:
            connection.execute(attempts.delete().where(attempts.c.created < Now() - _ATTEMPT_WINDOW_SECONDS))
            by_name = connection.execute(count.where(attempts.c.name == name)).scalar_one()
            by_address = connection.execute(count.where(attempts.c.address == address)).scalar_one()
            if by_name >= _ATTEMPTS_PER_NAME or by_address >= _ATTEMPTS_PER_ADDRESS:
                raise AccessError(
                    "Too many failed sign-ins. Wait 15 minutes, or ask an admin for a new password."
                )
            connection.execute(attempts.insert().values(name=name, address=address, created=Now()))
            hashed = connection.scalar(select(users.c.password_hash).where(users.c.name == name))
        try:
            PasswordHasher().verify(hashed or _decoy_hash(), password)
        except VerificationError:
            raise AccessError("The name or the password is wrong.") from None
        with self._database.write() as connection:
            connection.execute(attempts.delete().where(attempts.c.name == name))
            return _open_session(connection, name)

    def new_link_token(self) -> str:
        """The token of the sign-in link. It replaces the last one."""
        token = secrets.token_urlsafe(32)
        with self._database.write() as connection:
            connection.execute(tables.secrets.delete().where(tables.secrets.c.name == "link"))
            connection.execute(tables.secrets.insert().values(name="link", value=_digest(token)))
        return token

    def sign_in_by_link(self, token: str) -> str:
        with self._database.write() as connection:
            expected = connection.scalar(
                select(tables.secrets.c.value).where(tables.secrets.c.name == "link")
            )
            has_accounts = connection.scalar(select(users.c.name).limit(1)) is not None
            if has_accounts or not hmac.compare_digest(expected or "", _digest(token)):
                raise AccessError(
                    "This sign-in link is not valid. Use the one that `pellucid up` printed last."
                )
            return _open_session(connection, LOCAL_USER.name)

    def session_user(self, token: str) -> User | None:
        query = select(sessions.c.owner, users.c.role).outerjoin(users, users.c.name == sessions.c.owner)
        live = query.where(sessions.c.token_hash == _digest(token), sessions.c.expires > Now())
        with self._database.read() as connection:
            row = connection.execute(live).first()
        if row is not None and row.owner == LOCAL_USER.name:
            return LOCAL_USER
        return None if row is None or row.role is None else User(*row)

    def sign_out(self, token: str) -> None:
        with self._database.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.token_hash == _digest(token)))

    def pseudonym_key(self) -> bytes:
        """Made once per store, so that a DICOM patient gets the same pseudonym in every import."""
        with self._database.write() as connection:
            key = connection.scalar(
                select(tables.secrets.c.value).where(tables.secrets.c.name == "pseudonyms")
            )
            if key is None:
                key = secrets.token_hex(32)
                connection.execute(tables.secrets.insert().values(name="pseudonyms", value=key))
        return bytes.fromhex(key)

    def record(self, owner: str, action: str, subject: str) -> None:
        with self._database.write() as connection:
            _record(connection, owner, action, subject)

    def audit_log(self, *, offset: int = 0, limit: int | None = 100) -> list[AuditEntry]:
        query = select(*(audit_log.c[field.name] for field in fields(AuditEntry))).order_by(
            audit_log.c.id.desc()
        )
        with self._database.read() as connection:
            return [AuditEntry(*row) for row in connection.execute(query.offset(offset).limit(limit))]


def _record(connection: Connection, owner: str, action: str, subject: str) -> None:
    connection.execute(audit_log.insert().values(created=Now(), owner=owner, action=action, subject=subject))


def _user(connection: Connection, name: str) -> User:
    row = connection.execute(select(users.c.name, users.c.role).where(users.c.name == _folded(name))).first()
    if row is None:
        raise NotFoundError(f"There is no account {name!r}. `pellucid users` lists them.")
    return User(*row)


def _open_session(connection: Connection, name: str) -> str:
    token = secrets.token_urlsafe(32)
    connection.execute(sessions.delete().where(sessions.c.expires < Now()))
    row = {"token_hash": _digest(token), "owner": name, "expires": Now() + SESSION_SECONDS}
    connection.execute(sessions.insert().values(row))
    _record(connection, name, "signed in", "")
    return token


def _folded(name: str) -> str:
    return name.strip().casefold()


def _checked_role(role: str) -> str:
    if role not in ROLES:
        raise InputError(f"There is no role {role!r}. Choose one of {', '.join(ROLES)}.")
    return role


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _password_hash(password: str) -> str:
    from argon2 import PasswordHasher

    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"The password is too short. Use at least {MIN_PASSWORD_LENGTH} characters.")
    return PasswordHasher().hash(password)


@cache
def _decoy_hash() -> str:
    """Checked when the name is unknown, so that the time taken does not tell which names exist."""
    return _password_hash(secrets.token_hex())
