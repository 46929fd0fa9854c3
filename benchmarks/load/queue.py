"""1,000 small runs from 10 users on 3 workers that are killed at random, on PostgreSQL and Redis."""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from benchmarks.harness import Figure
from pellucid import Client
from tests.servers import Postgres, Redis, kill_tree, start_worker
from tests.tables import write_table

RUNS, USERS, WORKERS, PATIENTS = 1000, 10, 3, 20


def run():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres, redis = stack.enter_context(closing(Postgres())), stack.enter_context(closing(Redis()))
        urls = {"PELLUCID_DATABASE_URL": postgres.new_database(), "PELLUCID_BROKER_URL": redis.url}
        stack.enter_context(mock.patch.dict(os.environ, urls | {"PELLUCID_HOME": str(folder)}))
        client = Client()
        client.import_dataset(write_table(folder / "table.csv", PATIENTS), "table")
        users = [Client(client.add_user(f"user {n}", "member", "a long test password")) for n in range(USERS)]
        # Each user's jobs are queued in one block, the worst case for fairness.
        for seed in range(RUNS):
            users[seed * USERS // RUNS].submit_training("table", "choquet", {"seed": seed, "folds": 2})

        workers = [start_worker(client.config) for _ in range(WORKERS)]
        stack.callback(lambda: [kill_tree(worker) for worker in workers])
        chance, started, kills, killed_at = random.Random(0), time.time(), 0, {}
        while client.jobs(states=["queued", "running"], limit=1):
            time.sleep(chance.uniform(10, 30))
            victim = chance.randrange(WORKERS)
            workers[victim].kill()
            workers[victim].wait()
            kills += 1
            # Of the jobs running now, those that turn out to need another attempt were the victim's.
            for job in client.jobs(states=["running"]):
                killed_at.setdefault(job.id, time.time())
            workers[victim] = start_worker(client.config)

        jobs, stored = client.jobs(), Counter(run.job_id for run in client.runs())
        whole = sum(
            len(client.run(job.run_id).predictions) == 2 * PATIENTS for job in jobs if job.state == "done"
        )
        again = [job for job in jobs if job.attempt > 1]
        detail = f"{kills} kills, {len(again)} jobs run again, {time.time() - started:.0f} s in all"
        yield Figure("Jobs that ended with a whole run", whole, at_least=RUNS, detail=detail)
        yield Figure("Runs stored twice", sum(stored.values()) - len(stored), at_most=0)
        first = {job.owner for job in sorted(jobs, key=lambda job: job.started)[: 2 * USERS]}
        yield Figure(f"Users served among the first {2 * USERS} jobs", len(first), at_least=USERS)
        delays = [job.started - killed_at[job.id] for job in again if job.id in killed_at]
        yield Figure("Longest time from a kill until its job runs again, seconds", max(delays), at_most=60)
