"""The command itself, on loopback, with its model on a server."""

import json
import re
import shutil
import ssl
import subprocess
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from keras_reid.cli.main import main
from serving.address import Address
from tests.serving.api.conftest import IDENTIFY, MANAGE, NAMES, VARIABLES, running
from tests.serving.conftest import write_certificate

ROOT = Path(__file__).parents[3]


def run_example(page, programs, photos, tmp_path, port, own_port):
    """The JSON values that a page's client example prints, with only `programs` at hand."""
    (tmp_path / "bin").mkdir()
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    (code,) = re.findall(r"^```bash client\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    command = [shutil.which("bash"), "-ec", code.replace(f":{port}", f":{own_port}")]
    environment = VARIABLES | {"PATH": str(tmp_path / "bin")}
    text, values = subprocess.check_output(command, cwd=photos, env=environment, text=True), []
    while text := text.strip():
        value, end = json.JSONDecoder().raw_decode(text)
        values, text = [*values, value], text[end:]
    return values


def test_the_docs_curl_example_turns_a_photo_into_a_name(served, photos, tmp_path):
    with running(tmp_path, "--model", served) as url:
        assert url.startswith("http://127.0.0.1:")
        printed = run_example("docs/api.md", ["curl"], photos, tmp_path, 8080, url.split(":")[2])
    *enrolled, (answer,), comparison, forgotten, people = printed
    assert enrolled == [{"person": name, "clips": 1} for name in NAMES]
    assert (answer["clip"], answer["status"], answer["person"]) == ("visitor.jpg", "known", "Ann")
    assert comparison["status"] == "same"
    assert (forgotten["person"], list(people)) == ("Ed", NAMES[:-1])
    log = (tmp_path / "api.log").read_text()
    assert "DELETE /people 200" in log
    assert not re.search("|".join([*NAMES, "visitor", *VARIABLES.values()]), log)


def test_the_docs_grpcurl_example_turns_a_photo_into_its_vector(served, model, photos, tmp_path):
    port = Address.parse(served).server.split(":")[1]
    programs = ["grpcurl", "base64", "tr"]
    health, answer = run_example("docs/serving.md", programs, photos, tmp_path, 8500, port)
    assert health == {"status": "SERVING"}
    (expected,) = model.embed(photos / "visitor.jpg").vectors
    tensor = answer["outputs"]["embeddings"]  # Releases of grpcurl differ in how they spell fields.
    assert np.dot(tensor.get("float_val") or tensor["floatVal"], expected) > 0.999


def test_tls_serves_only_those_who_trust_it(served, tmp_path):
    certificate, key = write_certificate(tmp_path)
    trust = HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    with running(tmp_path, "--model", served, "--tls", certificate, key) as url:
        assert build_opener(ProxyHandler({}), trust).open(f"{url}/health").status == 200
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            build_opener(ProxyHandler({})).open(f"{url}/health")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        # With a port that cannot be bound, nothing listens even if the check fails.
        (["--host=0.0.0.0", "--port=70000"], "--behind-tls-proxy"),
        (["--host=::", "--port=70000"], "--behind-tls-proxy"),
        (["--port=70000"], "Cannot listen"),
        (["--port=0", "--tls", __file__, __file__], "PEM certificate"),
        (["--port=0", "--model=nowhere"], "not a model"),
        (["--port=0", f"--model={ROOT}/tests/formats/v1/export"], "different model"),
    ],
)
def test_an_unsafe_or_mistaken_start_is_refused(gallery, monkeypatch, capsys, options, cause):
    for name, token in VARIABLES.items():
        monkeypatch.setenv(name, token)
    assert main(["api", str(gallery.path), *options]) == 1
    assert cause in capsys.readouterr().err


def test_schemathesis_finds_no_server_error(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema = schemathesis.openapi.from_asgi("/openapi.json", client.app, headers=MANAGE)
    modes = list(schemathesis.GenerationMode)
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]

    for operation in (result.ok() for result in schema.get_all_operations()):
        own = modes if operation.method == "post" else modes[:1]

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in own))
        def check(case):
            headers = MANAGE if case.path.startswith("/people") else IDENTIFY
            case.call_and_validate(headers=headers, checks=checks)

        check()
