from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from pellucid.errors import InputError
from pellucid.store import tables
from pellucid.store.claims import ClaimLostError
from pellucid.store.publishing import publish_run


def expire_leases(store):
    with store.database.write() as connection:
        connection.execute(tables.jobs.update().values(lease_until=0))


def test_each_job_is_claimed_once(store):
    submitted = [store.jobs.add("train", "a", "A job", {}).id for _ in range(20)]
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda n: store.claims.claim_next("batch", f"worker {n}"), range(30)))
    assert sorted(claim.job_id for claim in claims if claim) == submitted


def test_a_grid_starves_nobody(store):
    for owner in "aaaabbc":
        store.jobs.add("train", owner, "A job", {})
    assert "".join(store.claims.claim_next("batch", "worker").owner for _ in range(7)) == "abcabaa"


def test_explanations_have_their_own_queue(store):
    store.jobs.add("train", "a", "A job", {})
    assert store.claims.claim_next("interactive", "worker") is None
    job = store.jobs.add("explain", "a", "A job", {})
    assert store.claims.claim_next("interactive", "worker").job_id == job.id


def test_only_the_latest_claim_can_publish(store, claim_job, add_dataset, new_run):
    run, stale = new_run(add_dataset()), claim_job()
    expire_leases(store)
    store.claims.requeue_expired()
    fresh = store.claims.claim_next("batch", "another")
    with pytest.raises(ClaimLostError):
        publish_run(store, stale, run)
    store.claims.fail(stale, "Too late.")
    run_id = publish_run(store, fresh, run)
    with pytest.raises(ClaimLostError):
        publish_run(store, fresh, run)
    job = store.jobs.get(fresh.job_id)
    assert (job.state, job.attempt, job.run_id) == ("done", 2, run_id)
    assert [each.id for each in store.runs.page()] == [run_id]


def test_a_renewed_lease_stands(store, claim_job):
    claim = claim_job()
    expire_leases(store)
    store.claims.renew(claim)
    store.claims.requeue_expired()
    assert store.claims.holds(claim)


def test_attempts_are_capped_but_an_orderly_stop_is_free(store, claim_job):
    claim = claim_job()
    for _ in range(5):
        store.claims.give_back(claim)
        claim = store.claims.claim_next("batch", "worker")
    for _ in range(3):
        store.claims.lose(claim, "It was killed.")
        last, claim = claim, store.claims.claim_next("batch", "worker")
    job = store.jobs.get(last.job_id)
    assert (claim, job.state) == (None, "failed")
    assert job.error == "The job was interrupted 3 times. The last time: It was killed."


def test_cancelling_fences_the_worker_and_a_retry_resumes(store, claim_job):
    claim = claim_job()
    for epoch in (b"epoch 1", b"epoch 2"):
        store.claims.save_checkpoint(claim, "fold", epoch)
    with store.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.blob_chunks)) == 1
    with pytest.raises(InputError, match="is running"):
        store.jobs.retry(claim.job_id, "a")
    assert store.jobs.cancel(claim.job_id).state == "cancelled"
    with pytest.raises(ClaimLostError):
        store.claims.save_checkpoint(claim, "fold", b"epoch 3")
    again = store.claims.claim(store.jobs.retry(claim.job_id, "a").id, "worker")
    assert (again.request, store.claims.load_checkpoint(again, "fold")) == (claim.request, b"epoch 2")


def test_progress_log_and_curves_are_read_back(store, claim_job):
    claim = claim_job()
    store.claims.report(claim, 0.25, "Fold 2", ["one", "two"], {"loss": [(1, 0.5)]})
    job = store.jobs.get(claim.job_id)
    assert (job.progress, job.message) == (0.25, "Fold 2")
    assert job.seconds_left == pytest.approx(3 * job.elapsed)
    assert [line for _, line in store.jobs.log(job.id)] == ["one", "two"]
    assert store.jobs.curves(job.id) == {"loss": [[1, 0.5]]}
