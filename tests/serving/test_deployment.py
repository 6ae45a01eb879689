import json
import shutil
import stat
import subprocess

import pytest
import yaml
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from keras_reid.cli.main import build_parser
from serving.deployment import write_deployment


def test_tf_serving_can_parse_the_model_list_whatever_the_name(tmp_path):
    folder = tmp_path / 'the "café" \\ door'
    folder.mkdir()
    write_deployment(folder)
    text = (folder / "models.config").read_text(encoding="utf-8")
    (model,) = text_format.Parse(text, ModelServerConfig()).model_config_list.config
    assert model.name == folder.name
    assert model.base_path.startswith("/")
    assert model.model_platform == "tensorflow"
    assert model.model_version_policy.HasField("all")


def test_compose_is_pinned_private_and_names_files_that_exist(toy_export):
    service = yaml.safe_load((toy_export / "compose.yaml").read_text())["services"]["serving"]
    assert service["image"].split(":")[1][0].isdigit()
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    _, mount, mode = service["volumes"][0].split(":")
    assert mode == "ro"
    files = [flag.split(f"={mount}/")[1] for flag in service["command"] if "_file=" in flag]
    assert files
    assert all((toy_export / file).is_file() for file in files)


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_compose_brings_up_the_api_only_when_asked(toy_export, tmp_path):
    def services(*options):
        command = [shutil.which("docker-compose"), *options, "config", "--format", "json"]
        no_daemon = {"HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none"}
        output = subprocess.check_output(command, cwd=toy_export, env=no_daemon)
        return json.loads(output)["services"]

    assert list(services()) == ["serving"]
    api = services("--profile", "api")["api"]
    arguments = build_parser().parse_args(api["command"])
    assert arguments.model == "grpc://serving:8500/toy/1"
    assert [(port["host_ip"], port["target"]) for port in api["ports"]] == [
        ("127.0.0.1", arguments.port)
    ]


def test_only_the_folder_keeps_other_users_out(toy_export):
    assert stat.S_IMODE(toy_export.stat().st_mode) == 0o700
    for path in toy_export.rglob("[!.]*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o755 if path.is_dir() else 0o644)


def test_edits_are_kept(tmp_path):
    (tmp_path / "compose.yaml").write_text("mine")
    write_deployment(tmp_path)
    assert (tmp_path / "compose.yaml").read_text() == "mine"
