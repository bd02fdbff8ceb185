"""Requests generated from the OpenAPI document get no 500, and no reply that the document doesn't allow."""

import subprocess
import sys
from pathlib import Path

from tests.e2e.harness import environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests(launch, clip):
    service = launch.serve()
    job = service.client.finished(service.client.submit(clip.request(end=3), clip.path))
    (launch.folder / "schemathesis.toml").write_text(
        f'[parameters]\n"path.job_id" = "{job["id"]}"\n"path.video_id" = "{job["video_id"]}"\n'
    )

    def run(*options):
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
            *(
                "--checks",
                CHECKS,
                "--phases",
                "examples,coverage,fuzzing",
                "--max-examples",
                "10",
                "--seed",
                "1",
            ),
            *("--suppress-health-check", "all", *options),
        ]
        ran = subprocess.run(command, cwd=launch.folder, env=environment(), capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout

    run("--exclude-method", "DELETE")
    run("--include-method", "DELETE")
    assert "Traceback" not in service.log
