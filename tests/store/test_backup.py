from contextlib import closing

import pytest

from pellucid.errors import InputError
from pellucid.store import Store, deleting
from pellucid.store.backup import restore_backup, write_backup
from pellucid.store.reading import Run


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_into_either_database(store, new_config, add_dataset, add_run, tmp_path, target):
    dataset = add_dataset()
    first = add_run(dataset)
    second, deleted = add_run(dataset, parent_id=first), add_run(dataset)
    deleting.delete_run(store, deleted)
    store.accounts.add("chief", "admin", "a long test password")
    store.accounts.pseudonym_key()
    archive = tmp_path / "backup.zip"
    write_backup(store, archive)
    assert archive.stat().st_mode & 0o777 == 0o600

    with closing(Store(new_config(target))) as restored:
        restore_backup(restored, archive)
        assert restored.datasets.all() == store.datasets.all()
        assert restored.runs.page() == store.runs.page()
        run = Run(restored, second)
        assert (run.predictions, dict(run.parts())) == (
            Run(store, second).predictions,
            dict(Run(store, second).parts()),
        )
        assert [run.cases.pixels.get(case.pictures[0].pixels)[0, 0] for case in run.cases] == [1, 2, 3]
        assert restored.accounts.sign_in("chief", "a long test password", "here")
        assert restored.accounts.pseudonym_key() == store.accounts.pseudonym_key()
        assert restored.jobs.add("train", "a", "A job", {}).id == store.jobs.page()[0].id + 1
        with pytest.raises(InputError, match="has data or accounts already"):
            restore_backup(restored, archive)


def test_a_damaged_backup_restores_nothing(store, new_config, add_dataset, tmp_path):
    add_dataset()
    archive = tmp_path / "backup.zip"
    write_backup(store, archive)
    with pytest.raises(InputError, match="exists already"):
        write_backup(store, archive)
    archive.write_bytes(archive.read_bytes()[:-100])
    with closing(Store(new_config("sqlite"))) as restored:
        with pytest.raises(InputError, match="not a whole Pellucid backup"):
            restore_backup(restored, archive)
        assert restored.datasets.all() == []
