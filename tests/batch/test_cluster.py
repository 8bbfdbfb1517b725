"""A real Ray cluster of one node, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from kernlark import cli

pytest.importorskip("ray")

_HEAD = """
import sys, ray
context = ray.init(
    "local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
    object_store_memory=100 << 20, _node_ip_address="127.0.0.1",
)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""
_SLOW_PROBLEM = "import time\ntime.sleep(1)\nraise ValueError('ran to its end')\n"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Keeps Ray from the network. Without a cluster file in the home folder, it asks for cloud metadata."""
    from kernlark.toolchain.cache import cache_dir

    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return os.environ | {
        "HOME": str(home),
        "KERNLARK_HOME": str(cache_dir()),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # a node's address is then loopback, and is not probed for
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere:",
    }


@pytest.fixture(scope="module")
def cluster(environment):
    with subprocess.Popen([sys.executable, "-c", _HEAD], stdin=-1, stdout=-1, env=environment) as head:
        try:
            address = head.stdout.readline().decode().strip()
            assert address.startswith("127.0.0.1:")
            yield address, psutil.Process(head.pid)
        finally:
            family = psutil.Process(head.pid).children(recursive=True)
            head.stdin.close()
            head.wait()
            for process in family:
                with suppress(psutil.Error):
                    process.kill()


def busy_worker(head):
    """The worker whose item has started its sandbox."""
    with suppress(psutil.Error):
        for process in head.children(recursive=True):
            if process.name().startswith("ray::") and len(process.children(recursive=True)) >= 3:
                return process
    return None


def test_a_killed_worker_s_item_is_run_again_and_recorded_once(cluster, environment, tmp_path):
    address, head = cluster
    files = {"slow/problem.py": _SLOW_PROBLEM, "slow/a.py": "import cupy", "quick/problem.py": "import cupy"}
    for name, text in (files | {f"quick/{number}.py": "" for number in range(3)}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "kernlark", "batch", ".", "--ray", address, "--out", "out", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=-1) as batch:
        while (worker := busy_worker(head)) is None:
            assert batch.poll() is None
            time.sleep(0.1)
        family = worker.children(recursive=True)
        worker.kill()
        assert json.load(batch.stdout)["items"] == 4
    records = [json.loads(line) for line in Path(tmp_path, "out").read_text().splitlines()]
    messages = sorted((record["id"], record["findings"][0]["message"]) for record in records)
    assert messages[:3] == [(f"quick/{number}", "cupy is not supported") for number in range(3)]
    assert [(id, "ran to its end" in message) for id, message in messages[3:]] == [("slow/a", True)]
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_an_address_with_no_cluster_is_an_error(tmp_path, capsys):
    for name in ("problem.py", "a.py"):
        (tmp_path / name).touch()
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unanswered.getsockname()[1]}", "", "local"):
            assert cli.run(["batch", str(tmp_path), "--ray", address, "--out", str(tmp_path / "out")]) == 2
            (line,) = capsys.readouterr().err.splitlines()
            assert address in line
