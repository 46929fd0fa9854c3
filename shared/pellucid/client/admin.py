"""Signing in, accounts, the audit log, and backups."""

from pathlib import Path

from pellucid.client.base import ClientBase
from pellucid.errors import AccessError, InputError
from pellucid.store.accounts import AuditEntry, User


class Administration(ClientBase):
    def has_accounts(self) -> bool:
        """Without any, the dashboard has one user, who signs in by a link."""
        return bool(self.store.accounts.users())

    def sign_in(self, name: str, password: str, address: str) -> str:
        """A session token. `address` is where the attempt came from."""
        return self.store.accounts.sign_in(name, password, address)

    def sign_in_by_link(self, token: str) -> str:
        return self.store.accounts.sign_in_by_link(token)

    def session_user(self, token: str) -> User | None:
        return self.store.accounts.session_user(token)

    def sign_out(self, token: str) -> None:
        self.store.accounts.sign_out(token)

    def new_link_token(self) -> str:
        self._require("admin", "make a sign-in link")
        return self.store.accounts.new_link_token()

    def users(self) -> list[User]:
        self._require("admin", "list accounts")
        return self.store.accounts.users()

    def add_user(self, name: str, role: str, password: str) -> User:
        self._require("admin", "add accounts")
        user = self.store.accounts.add(name, role, password)
        self._record("added account", f"{user.name} as {user.role}")
        return user

    def set_role(self, name: str, role: str) -> None:
        self._require_other(name, "change the role of")
        self.store.accounts.set_role(name, role)
        self._record("changed role", f"{name} to {role}")

    def set_password(self, name: str, password: str) -> None:
        """Ends that user's sessions."""
        self._require("admin", "set passwords")
        self.store.accounts.set_password(name, password)
        self._record("set password", name)

    def change_password(self, old: str, new: str) -> None:
        """One's own. Ends one's sessions."""
        if not self.user.has_account:
            raise AccessError("You are signed in without an account, so there is no password to change.")
        self.sign_out(self.sign_in(self.user.name, old, f"account {self.user.name}"))
        self.store.accounts.set_password(self.user.name, new)
        self._record("set password", self.user.name)

    def remove_user(self, name: str) -> None:
        """Ends that user's sessions. Their data sets and runs stay."""
        self._require_other(name, "remove")
        self.store.accounts.remove(name)
        self._record("removed account", name)

    def record_view(self, subject: str) -> None:
        """Note in the audit log that the user opened something, such as "run 3"."""
        self._record("viewed", subject)

    def audit_log(self, *, offset: int = 0, limit: int | None = 100) -> list[AuditEntry]:
        """Newest first."""
        self._require("admin", "read the audit log")
        return self.store.accounts.audit_log(offset=offset, limit=limit)

    def backup(self, archive: Path | str) -> None:
        """Write the database and the images into one archive. The server may keep running."""
        from pellucid.store.backup import write_backup

        self._require("admin", "make backups")
        self._record("backed up", "everything")
        write_backup(self.store, Path(archive))

    def restore(self, archive: Path | str) -> None:
        """Fill an empty store, on either database, from a backup."""
        from pellucid.store.backup import restore_backup

        self._require("admin", "restore backups")
        restore_backup(self.store, Path(archive))
        self._record("restored", "everything")

    def _require_other(self, name: str, action: str) -> None:
        self._require("admin", f"{action} an account")
        if self.store.accounts.user(name).name == self.user.name:
            raise InputError(f"You cannot {action} your own account. Ask another admin.")
