"""Deletion that really deletes: rows, pixels and cached features. Galleries only refer to pixels."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from pellucid.cases import Case
from pellucid.store import Store, holds
from pellucid.store.database import Now, batches
from pellucid.store.datasets import Dataset, content_summary, pixel_hashes
from pellucid.store.jobs import ACTIVE, end_job, job_holder
from pellucid.store.tables import cases, datasets, explanations, jobs, pixel_holds, runs


def delete_run(store: Store, run_id: int) -> None:
    """With its explanations and evaluations. Runs that started from it have their own models, and stay."""
    doomed = or_(runs.c.id == run_id, and_(runs.c.parent_id == run_id, runs.c.kind == "evaluate"))
    with store.database.write() as connection:
        _delete_explanations(connection, explanations.c.run_id == run_id)
        for each in connection.scalars(select(runs.c.id).where(doomed)).all():
            connection.execute(runs.delete().where(runs.c.id == each))
            holds.release(connection, f"run:{each}")
    _clear_files(store)


def delete_explanation(store: Store, explanation_id: int) -> None:
    with store.database.write() as connection:
        _delete_explanations(connection, explanations.c.id == explanation_id)
    _clear_files(store)


def delete_dataset(store: Store, dataset: Dataset) -> None:
    """Its runs keep their figures and models. Images stay only where another data set has them too."""
    holder = f"dataset:{dataset.id}"
    with store.database.write() as connection:
        digests = connection.scalars(select(pixel_holds.c.digest).where(pixel_holds.c.holder == holder)).all()
        _withdraw_jobs(connection, jobs.c.dataset_id == dataset.id)
        _delete_explanations(connection, explanations.c.dataset_id == dataset.id)
        connection.execute(datasets.delete().where(datasets.c.id == dataset.id))
        holds.release(connection, holder)
        _drop_uploads(connection, digests)
    _clear_files(store)


def copies_of_case(store: Store, dataset: Dataset, case: Case) -> list[tuple[Dataset, str]]:
    """The case in each version of its data set, and any case elsewhere with one of its images."""
    images = {picture.pixels for picture in case.pictures}
    with store.database.read() as connection:
        holders = set(
            connection.scalars(select(pixel_holds.c.holder).where(pixel_holds.c.digest.in_(images)))
        )
    copies = []
    for other in store.datasets.all():
        keys = set()
        if other.family == dataset.family and store.datasets.case(other.id, case.key):
            keys.add(case.key)
        if other.family != dataset.family and f"dataset:{other.id}" in holders:
            keys |= {each.key for each in store.datasets.cases(other.id) if images & pixel_hashes([each])}
        copies += [(other, key) for key in sorted(keys)]
    return copies


def delete_cases(store: Store, copies: Sequence[tuple[Dataset, str]]) -> None:
    """The one change that a stored data set undergoes. Its hash changes; its runs keep the old one."""
    for dataset, key in copies:
        before = store.datasets.cases(dataset.id)
        after = replace(before, cases=[case for case in before if case.key != key])
        gone = pixel_hashes(before) - pixel_hashes(after)
        summary = content_summary(after)
        with store.database.write() as connection:
            connection.execute(cases.delete().where(cases.c.dataset_id == dataset.id, cases.c.key == key))
            connection.execute(datasets.update().where(datasets.c.id == dataset.id).values(summary))
            own = and_(explanations.c.dataset_id == dataset.id, explanations.c.case_key == key)
            _delete_explanations(connection, own)
            held = and_(pixel_holds.c.holder == f"dataset:{dataset.id}", pixel_holds.c.digest.in_(gone))
            holds.release_where(connection, pixel_holds, held)
            _drop_uploads(connection, gone)
    _clear_files(store)


def sweep(store: Store) -> None:
    """Remove what killed imports and jobs left behind, and holds that have run out."""
    running = select(jobs.c.id).where(jobs.c.state == "running")
    with store.database.write() as connection:
        connection.execute(datasets.delete().where(~datasets.c.ready, datasets.c.created < Now() - holds.DAY))
        connection.execute(runs.delete().where(runs.c.ready.is_(False), runs.c.job_id.not_in(running)))
        holds.release_expired(connection)
    store.images.remove_released()


def _drop_uploads(connection: Connection, digests: Collection[str]) -> None:
    """Explanations and jobs must not keep alive an image that no data set has any more."""
    for batch in batches(digests):
        rows = connection.execute(select(pixel_holds).where(pixel_holds.c.digest.in_(batch))).all()
        wanted = {row.digest for row in rows if row.holder.startswith(("dataset:", "import:"))}
        for holder in {row.holder for row in rows if row.digest not in wanted}:
            kind, number = holder.split(":", 1)
            if kind == "explanation":
                _delete_explanations(connection, explanations.c.id == int(number))
            elif kind == "job":
                _withdraw_jobs(connection, jobs.c.id == int(number))


def _withdraw_jobs(connection: Connection, which: ColumnElement[bool]) -> None:
    for job in connection.execute(select(jobs.c.id, jobs.c.state).where(which, jobs.c.state != "done")).all():
        if job.state in ACTIVE:
            end_job(connection, job.id, "cancelled", message="Its data was deleted")
        holds.release(connection, job_holder(job.id))
    # The request of an explanation carries the case's record.
    connection.execute(jobs.update().where(which, jobs.c.kind == "explain").values(request={}))


def _delete_explanations(connection: Connection, which: ColumnElement[bool]) -> None:
    for each in connection.scalars(explanations.delete().where(which).returning(explanations.c.id)).all():
        holds.release(connection, f"explanation:{each}")


def _clear_files(store: Store) -> None:
    store.images.remove_released()
    # Workers on other machines clear their own caches when they next sweep.
    store.cache.forget(store.images.released_since(0)[0])
