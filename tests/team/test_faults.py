"""Whatever breaks, each accepted job ends exactly once, with one whole run or a stated failure."""

import contextlib
import os
import signal
import subprocess
import time

import psutil
import pytest

from pellucid.broker import open_broker
from pellucid.errors import UnavailableError
from tests.servers import eventually


def gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_duplicate_messages(site):
    site.worker()
    job = site.submit()
    assert all(open_broker(site.client.store).ring("batch") for _ in range(10))
    assert site.assert_one_whole_run(job).attempt == 1


def test_cancel_kills_the_job_and_the_worker_goes_on(site):
    job, child = site.hold_a_job(site.worker())
    site.client.cancel(job.id)
    eventually(lambda: gone(child))
    site.assert_one_whole_run(site.client.retry(job.id))
    assert (site.client.job(job.id).state, site.client.job(job.id).run_id) == ("cancelled", None)


def test_a_killed_child(site):
    job, child = site.hold_a_job(site.worker())
    child.kill()
    assert site.assert_one_whole_run(job).attempt == 2
    assert any("was killed" in line for _, line in site.client.job_log(job.id))


def test_a_job_longer_than_its_lease_and_the_visibility_timeout(team_site):
    job, child = team_site.hold_a_job(team_site.worker())
    time.sleep(1.5 * team_site.client.config.lease_seconds)
    open_broker(team_site.client.store).ring("batch")  # as a redelivery would
    child.resume()
    assert team_site.assert_one_whole_run(job).attempt == 1


def test_redis_down_at_submit_and_restarted_empty(team_site):
    team_site.worker()
    eventually(lambda: team_site.client.has_worker("batch"))
    team_site.redis.close()
    job = team_site.submit()
    assert job.state == "queued"
    team_site.redis.start()
    team_site.assert_one_whole_run(job)


def test_a_frozen_redis_does_not_hang_a_submit(team_site):
    team_site.worker()
    eventually(lambda: team_site.client.has_worker("batch"))
    team_site.redis.process.send_signal(signal.SIGSTOP)
    job = team_site.submit()
    team_site.redis.process.send_signal(signal.SIGCONT)
    team_site.assert_one_whole_run(job)


def test_a_worker_that_could_not_acknowledge_messages_still_hears_the_next(team_site):
    team_site.worker()
    team_site.assert_one_whole_run(team_site.submit())
    for _ in range(2):
        time.sleep(1)  # so that a message starts the next job, and not the end of this one
        job, child = team_site.hold_a_job(team_site.worker())
        team_site.redis.process.send_signal(signal.SIGSTOP)
        child.resume()
        team_site.assert_one_whole_run(job)
        time.sleep(6)  # past the socket's timeout
        team_site.redis.process.send_signal(signal.SIGCONT)
    team_site.assert_one_whole_run(team_site.submit())


def test_postgresql_restarted_mid_job(team_site, postgres):
    job, child = team_site.hold_a_job(team_site.worker())
    postgres.stop()
    child.resume()
    with pytest.raises(UnavailableError):
        team_site.client.job(job.id)
    time.sleep(2)
    postgres.start()
    team_site.assert_one_whole_run(job)


def test_a_frozen_worker_that_thaws_and_then_a_killed_one(site):
    first = site.worker()
    job, child = site.hold_a_job(first)
    site.freeze(psutil.Process(first.pid))
    second = site.start_worker()
    done = site.assert_one_whole_run(job)
    child.resume()
    first.send_signal(signal.SIGCONT)
    eventually(lambda: gone(child))
    assert site.assert_one_whole_run(job) == done

    site.freeze(psutil.Process(second.pid))  # so that the first gets the next job
    job, child = site.hold_a_job(first)
    orphans = psutil.Process(first.pid).children(recursive=True)
    first.kill()
    first.wait()
    child.resume()
    second.send_signal(signal.SIGCONT)
    eventually(lambda: all(map(gone, orphans)))
    assert site.assert_one_whole_run(job).attempt == 2


def test_up_killed_and_restarted_then_stopped_by_ctrl_c(new_site, start_server, tmp_path):
    site = new_site(tmp_path, {})
    environment = site.client.config.environment()
    with start_server(site.client.config.home, env=environment) as server:
        job, _ = site.hold_a_job(server.process)
        orphans = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        eventually(lambda: all(map(gone, orphans)))
    with start_server(site.client.config.home, env=environment) as server:
        site.assert_one_whole_run(job)
        job, _ = site.hold_a_job(server.process)
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
        eventually(lambda: all(map(gone, children)))
    assert site.client.job(job.id).state == "queued"


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]).returncode:
        pytest.skip("a small disk can be mounted only by root, on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk(small_disk, new_site):
    site = new_site(small_disk, {})
    job, child = site.hold_a_job(site.worker())
    with site.client.store.database.read() as connection:  # the log's spare room would hide the full disk
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    filler = small_disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(17 * 2**20))
    child.resume()
    with pytest.raises(UnavailableError, match="disk"):
        site.submit()
    time.sleep(3)
    assert site.client.runs() == []
    filler.unlink()
    site.assert_one_whole_run(job)
