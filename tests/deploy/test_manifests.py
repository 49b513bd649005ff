"""Validates the deployment files, and runs the real server with the flags that they give it."""

import json
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path
from typing import Any

import pytest
import yaml

import planted
from beliefnet import BeliefnetError, Client
from server_process import REPOSITORY, ServerProcess, eventually, make_secrets

DEPLOY = REPOSITORY / "deploy"


@pytest.fixture
def keys(tmp_path: Path) -> Path:
    return make_secrets(tmp_path / "secrets")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def start(folder: Path, flags: list[str], moves: dict[str, object]) -> ServerProcess:
    """Starts a server with a container's flags, on loopback and with its paths moved."""
    for old, new in {"0.0.0.0:9464": "127.0.0.1:0", "=/data": f"={folder}/data", **moves}.items():
        flags = [flag.replace(old, str(new)) for flag in flags]
    return ServerProcess(folder, *flags, stored=False)


def connect(server: ServerProcess, keys: Path, token: str) -> Client:
    return Client(server.address, ca_file=keys / "ca.pem", token_file=keys / token)


def test_compose_gives_a_protected_server_with_the_metrics_that_alerts_use(
    tmp_path: Path, keys: Path
) -> None:
    command = ["docker-compose", "-f", DEPLOY / "compose/compose.yaml", "config", "--format=json"]
    service = json.loads(output_of(*command))["services"]["beliefnet"]
    assert {Path(secret["target"]).name for secret in service["secrets"]} == {
        *re.findall(r"/run/secrets/(\S+)", " ".join(service["command"]))
    }
    with start(tmp_path, service["command"], {"/run/secrets": keys}) as server:
        writer = connect(server, keys, "write-token")
        writer.create_model("clinic", {"graph": planted.CLINIC})
        writer.train("clinic", [["fever"]])  # An untrained model has no score.
        with pytest.raises(BeliefnetError, match="UNAUTHENTICATED"):
            Client(server.address, ca_file=keys / "ca.pem").list_models()
        url = f"http://127.0.0.1:{server.event('metrics_listening')['port']}/metrics"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        metrics = direct.open(url).read().decode()
    used = set(re.findall(r"beliefnet_\w+", (DEPLOY / "compose/alerts.yml").read_text()))
    assert used
    assert used <= set(re.findall(r"^beliefnet_\w+", metrics, re.MULTILINE))


def test_prometheus_takes_the_rules_and_they_fire() -> None:
    output_of("promtool", "check", "config", DEPLOY / "compose/prometheus.yml")
    output_of("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_the_kubernetes_replica_follows_the_trainer(tmp_path: Path, keys: Path) -> None:
    objects = yaml.safe_load_all(output_of("kustomize", "build", DEPLOY / "kubernetes"))
    pods = {o["kind"]: o["spec"]["template"]["spec"] for o in objects if o["kind"] != "Service"}

    def start_pod(kind: str, moves: dict[str, object]) -> ServerProcess:
        (container,) = pods[kind]["containers"]
        probed = container["readinessProbe"]["grpc"]["port"]
        assert f'"--health-listen", "0.0.0.0:{probed}"' in (DEPLOY / "Dockerfile").read_text()
        secret: dict[str, Any] = pods[kind]["volumes"][0]["secret"]
        mounted = tmp_path / f"{kind}-secrets"
        mounted.mkdir()
        for key in [item["key"] for item in secret.get("items", [])] or keys.iterdir():
            shutil.copy(keys / key, mounted)
        (mount,) = (m["mountPath"] for m in container["volumeMounts"] if m["name"] == "secrets")
        (tmp_path / kind / "data").mkdir(parents=True)
        return start(tmp_path / kind, container["args"], {mount: mounted, **moves})

    with (
        start_pod("StatefulSet", {}) as trainer,
        start_pod("Deployment", {"beliefnet:50051": trainer.address}) as replica,
    ):
        connect(trainer, keys, "write-token").create_model("clinic", {"graph": planted.CLINIC})
        reader = connect(replica, keys, "read-token")
        eventually(reader.list_models, "the replica to follow")
        assert reader.infer("clinic", [["fever"]]).results[0].causes[0].name == "flu"


def test_systemd_takes_the_unit(tmp_path: Path) -> None:
    # The check wants to find the program, which is not installed.
    unit = (DEPLOY / "systemd/beliefnet.service").read_text()
    program = f"ExecStart={shutil.which('beliefnet-server')}"
    (tmp_path / "beliefnet.service").write_text(unit.replace("ExecStart=beliefnet-server", program))
    command = ["systemd-analyze", "verify", tmp_path / "beliefnet.service"]
    checked = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "beliefnet.service" not in checked.stderr


def test_every_package_has_the_same_version() -> None:
    version = output_of("beliefnet-server", "--version").split()[-1]
    assert f'version = "{version}"' in (REPOSITORY / "client/python/pyproject.toml").read_text()
    assert f"newTag: {version}" in (DEPLOY / "kubernetes/kustomization.yaml").read_text()
