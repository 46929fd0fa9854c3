import json
import os
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import fsspec
import pytest
import yaml

from pellucid import Client
from pellucid.data.examples import write_tissue
from tests.servers import PELLUCID, clean_environment, eventually, free_port, kill_tree, listens

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE_FILE.read_text())["services"]
TINY = {"backbone": "test_resnet", "weights": "random", "image_size": 96, "folds": 2}


def test_compose_needs_passwords_and_publishes_only_the_dashboard():
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    command = [
        "docker-compose",
        "-f",
        COMPOSE_FILE,
        "--env-file",
        os.devnull,
        "--profile",
        "gpu",
        "config",
        "--format",
        "json",
    ]
    refused = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})
    assert refused.returncode and "_PASSWORD in .env" in refused.stderr
    passwords = {"PATH": os.environ["PATH"], "POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}
    services = json.loads(subprocess.check_output(command, env=passwords))["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["dashboard"]
    assert all("healthcheck" in service for service in services.values())
    assert services["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == [
        "gpu"
    ]


@pytest.fixture
def bucket(monkeypatch):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    settings = {
        "ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
    }
    for name, value in (settings | {"DEFAULT_REGION": "eu-west-1", "EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    eventually(lambda: listens(port))
    files = fsspec.filesystem("s3", use_listings_cache=False)
    files.mkdir("slides", region_name="eu-west-1")
    yield files
    kill_tree(server)


def test_the_compose_commands_serve_a_team_from_separate_homes(
    postgres, redis, bucket, monkeypatch, tmp_path
):
    """Each process shares nothing with the others but the three URLs."""
    urls = {
        "DATABASE_URL": postgres.new_database(),
        "BROKER_URL": redis.url,
        "FILES_URL": "s3://slides/pellucid",
    }
    urls = {f"PELLUCID_{name}": url for name, url in urls.items()}
    port = free_port()
    local = {"8501": str(port), "0.0.0.0": "127.0.0.1"}
    environments = {}
    with ExitStack() as stack:
        for name in ("dashboard", "training-worker", "explanation-worker"):
            environments[name] = clean_environment() | urls | {"PELLUCID_HOME": str(tmp_path / name)}
            command = [*PELLUCID, *(local.get(word, word) for word in SERVICES[name]["command"])]
            stack.callback(kill_tree, subprocess.Popen(command, env=environments[name]))
        for name, url in urls.items():
            monkeypatch.setenv(name, url)
        client = Client(home=tmp_path / "laptop")
        dataset = client.import_dataset(write_tissue(tmp_path / "tissue", patients=8), "tissue")
        eventually(lambda: len(client.workers()) == 2 and listens(port))

        run = client.train(dataset, "lattice", TINY)
        case = run.predictions[0]
        explanation = client.explain(run, case=case.case)
        reason = explanation.reason
        assert explanation.diagnosis.predicted == case.predicted
        assert {job.worker for job in client.jobs()} == {worker.name for worker in client.workers()}

        assert urllib.request.urlopen(f"http://127.0.0.1:{port}/healthz").status == 204
        health_check = [*PELLUCID, *SERVICES["training-worker"]["healthcheck"]["test"][2:]]
        subprocess.run(health_check, env=environments["training-worker"], check=True)
        checks = json.loads(
            subprocess.check_output([*PELLUCID, "doctor", "--json"], env=environments["dashboard"])
        )
        assert {check["name"] for check in checks if check["ok"]} >= {
            "database",
            "broker",
            "file store",
            "device",
        }

        client.backup(tmp_path / "backup.zip")
        cache = tmp_path / "training-worker" / "cache"
        features = [cache / each.pictures[0].pixels for each in client.cases(dataset)]
        assert bucket.find("slides") and all(map(Path.exists, features))
        client.delete_dataset(dataset)
        assert bucket.find("slides") == []
        eventually(lambda: not any(map(Path.exists, features)))

    for name in urls:
        monkeypatch.delenv(name)
    restored = Client(home=tmp_path / "restored")
    restored.restore(tmp_path / "backup.zip")
    assert restored.export_files(run.id)["predictions.csv"].count("\n") == dataset.counts.cases + 1
    assert restored.explanation(explanation.id).reason == reason


def test_doctor_names_what_is_down_without_its_password(tmp_path):
    port = free_port()
    environment = clean_environment() | {
        "PELLUCID_HOME": str(tmp_path),
        "PELLUCID_DATABASE_URL": f"postgresql://pellucid:hush@127.0.0.1:{port}/pellucid",
        "PELLUCID_BROKER_URL": f"redis://:hush@127.0.0.1:{port}/0",
    }
    result = subprocess.run([*PELLUCID, "doctor", "--json"], env=environment, capture_output=True, text=True)
    assert {check["name"] for check in json.loads(result.stdout) if not check["ok"]} == {
        "database",
        "broker",
        "workers",
    }
    assert result.returncode == 1 and "hush" not in result.stdout + result.stderr
