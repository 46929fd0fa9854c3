import os
import sqlite3
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from pellucid import Client
from tests import servers
from tests.conftest import started
from tests.tables import write_table

QUICK = {"PELLUCID_LEASE_SECONDS": "4", "PELLUCID_SWEEP_SECONDS": "0.3", "PELLUCID_VISIBILITY_SECONDS": "1"}


class Site:
    """A store with a small data set, and the workers that a test starts on it."""

    def __init__(self, folder, environment, redis=None):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in (QUICK | environment).items():
                patch.setenv(name, value)
            self.client = Client(home=folder / "home")
        self.redis = redis
        self.workers = []
        self.client.import_dataset(write_table(folder / "table.csv"), "table")

    def start_worker(self):
        self.workers.append(servers.start_worker(self.client.config))
        return self.workers[-1]

    def worker(self):
        """The one worker, started anew if an earlier test killed it."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        return self.workers[0] if self.workers else self.start_worker()

    def submit(self, repeats=1):
        return self.client.submit_training("table", "choquet", {"repeats": repeats, "folds": 3})

    def hold_a_job(self, parent):
        """Submit a job and freeze the process that runs it, so that it lasts as long as the test needs."""
        job = self.submit(repeats=8)
        child = servers.eventually(lambda: self.client.job(job.id).state == "running" and job_process(parent))
        self.freeze(child)
        assert self.client.job(job.id).state == "running"
        return job, child

    def freeze(self, *processes):
        """Under both SQLite files' locks, so that none of them is inside a transaction."""
        bell = sqlite3.connect(self.client.config.home / "broker.db", timeout=30)
        with self.client.store.database.write(), closing(bell):
            bell.execute("BEGIN EXCLUSIVE")
            for process in processes:
                process.suspend()

    def ended(self, job):
        return servers.eventually(lambda: (now := self.client.job(job.id)).ended and now)

    def assert_one_whole_run(self, job):
        done = self.ended(job)
        assert (done.state, done.error) == ("done", None)
        assert [run.id for run in self.client.runs() if run.job_id == job.id] == [done.run_id]
        run = self.client.run(done.run_id)
        assert len(run.predictions) == 80 * run.settings.repeats
        assert all(dict(run.parts(model)) for model in run.models)
        return done

    def close(self):
        for worker in self.workers:
            servers.kill_tree(worker)
        self.client.store.close()


def job_process(parent):
    """Of the processes forked by the fork server, only a job's leads a process group."""
    for process in psutil.Process(parent.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if os.getpgid(process.pid) == process.pid and "forkserver" in " ".join(process.cmdline()):
                return process
    return None


@pytest.fixture(scope="module")
def team_site(postgres, tmp_path_factory):
    with ExitStack() as stack:
        redis = stack.enter_context(started(servers.Redis))
        environment = {"PELLUCID_DATABASE_URL": postgres.new_database(), "PELLUCID_BROKER_URL": redis.url}
        yield stack.enter_context(closing(Site(tmp_path_factory.mktemp("team"), environment, redis)))


@pytest.fixture(scope="module")
def embedded_site(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("embedded"), {})) as site:
        yield site


@pytest.fixture(params=["team_site", "embedded_site"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_site():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(closing(Site(*arguments)))
