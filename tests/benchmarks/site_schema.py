"""Runs schemathesis against the API on both databases: no 5xx, and every answer as the schema describes it.

python -m tests.benchmarks.site_schema --schemathesis PATH/TO/schemathesis
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from catalog import locations
from tests.benchmarks.site_running import Installation, PostgreSQL

_CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schemathesis", default="schemathesis", help="The program.")
    parser.add_argument("--examples", default="100", help="For each operation.")
    options, failed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory(prefix="patchatlas-schema-") as folder, PostgreSQL() as server:
        for name, url in (("PostgreSQL", server.new_database("schema")), ("SQLite", "")):
            print(f"## {name}", flush=True)
            installation = Installation(Path(folder, name), url)
            scans = locations.FIXTURES / "scans/linkedin+Liger-Kernel.json.xz"
            installation.run("load", locations.FIXTURES / "patches.json", scans)
            with installation.serving(audit_rate="0") as site:
                command = [options.schemathesis, "run", f"http://127.0.0.1:{site.port}/api/v1/schema/"]
                choices = ["--checks", _CHECKS, "--seed", "1", "--max-examples", options.examples]
                choices += ["--suppress-health-check", "filter_too_much"]  # of its own generator
                failed |= subprocess.run([*command, *choices], cwd=folder).returncode
    sys.exit(failed)


if __name__ == "__main__":
    main()
