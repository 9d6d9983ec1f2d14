"""What can be known of the image and the compose file without a Docker engine."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import PurePosixPath

import pytest
import yaml

from core.api.limits import MAX_UPLOAD_MB
from core.cli import sourcebook
from core.config import ROOT, SETTING_NAMES, parse_settings
from tests.servers.base import LoopbackServer, Response

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
READ_BY_LIBRARIES = {"FORWARDED_ALLOW_IPS", "HF_HOME", "PATH", "PYTHONUNBUFFERED"}


def arguments(instruction):
    return re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)


def test_the_builder_gets_all_that_the_wheel_holds_and_nothing_else():
    copies = [line.split()[:-1] for line in arguments("COPY") if not line.startswith("--from")]
    copied = {source for sources in copies for source in sources}
    assert [source for source in copied if not (ROOT / source).exists()] == []
    rules = re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    tops = {PurePosixPath(path).parts[0] for path in copied}
    assert {PurePosixPath(path).parts[0] for path in wheel} <= tops


def test_variables_are_settings_and_commands_exist():
    in_image = dict(re.findall(r"(\w+)=(\S+)", arguments("ENV")[-1]))
    for service in (SERVICES["app"], SERVICES["worker"]):
        given = in_image | service["environment"]
        assert set(given) - set(SETTING_NAMES) <= READ_BY_LIBRARIES
        parse_settings({name: re.sub(r"\$\{.*?\}", "x", value) for name, value in given.items()})
        name, *options = service.get("command") or json.loads(arguments("CMD")[-1])
        sourcebook.commands[name].make_context(name, options)


def test_no_root_no_default_secret_and_no_open_port():
    assert int(arguments("USER")[-1]) > 0
    for service in SERVICES.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        for name, value in service["environment"].items():
            if re.search("PASSWORD|SECRET|DATABASE_URL", name):
                assert value is None or re.search(r"\$\{\w+:\?", value), name


@pytest.mark.parametrize(("status", "exit_status"), [(200, 0), (503, 1)])
def test_the_health_check_follows_healthz(status, exit_status):
    class Health(LoopbackServer):
        def handle(self, request):
            return Response(status=status if request.path == "/healthz" else 404)

    *_, code = json.loads(arguments("HEALTHCHECK")[0].partition("CMD")[2])
    with Health() as server:
        command = [sys.executable, "-c", code.replace("8501", str(server.port))]
        assert subprocess.run(command, timeout=60).returncode == exit_status


def test_the_companions_let_sourcebook_through():
    searxng = yaml.safe_load((ROOT / "deploy/searxng.yml").read_text())
    assert "json" in searxng["search"]["formats"]
    largest = re.search(r"client_max_body_size (\d+)m", (ROOT / "deploy/nginx.conf").read_text())
    assert int(largest[1]) > MAX_UPLOAD_MB
