import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from pellucid.config import Config
from pellucid.errors import PellucidError, UnavailableError
from pellucid.store import Store, tables


def test_the_migrations_build_the_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_processes_may_open_a_new_database_at_once(config):
    script = "from pellucid import Client; print(Client().store.accounts.pseudonym_key().hex())"
    command = [sys.executable, "-c", script]
    starts = [subprocess.Popen(command, env=config.environment(), stdout=subprocess.PIPE) for _ in range(5)]
    keys = {start.communicate()[0] for start in starts}
    assert [start.returncode for start in starts] == [0] * 5
    assert len(keys) == 1


def test_no_update_is_lost_between_writers(store):
    secrets = tables.secrets
    with store.database.write() as connection:
        connection.execute(secrets.insert().values(name="count", value="0"))

    def increment(_):
        with store.database.write() as connection:
            count = int(connection.scalar(select(secrets.c.value))) + 1
            connection.execute(secrets.update().values(value=str(count)))
            return count

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(increment, range(120))) == list(range(1, 121))


def test_a_snapshot_ignores_later_writes(store):
    count = text("SELECT count(*) FROM audit_log")
    with store.database.snapshot() as connection:
        assert connection.scalar(count) == 0
        store.accounts.record("a", "viewed", "run 1")
        assert connection.scalar(count) == 0


def test_a_newer_format_is_refused(store, config):
    with store.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(PellucidError, match="format 99, from a newer Pellucid"):
        Store(config)


def test_an_unusable_database_is_named_in_a_sentence(tmp_path):
    config = Config.load(tmp_path, {"PELLUCID_DATABASE_URL": f"sqlite:///{tmp_path}/missing/folder.db"})
    with pytest.raises(UnavailableError, match="unable to open"):
        Store(config)
