"""`python -m benchmarks [SECTION...]` measures, and rewrites the tables of docs/benchmarks.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def main(chosen: list[str]) -> None:
    sections = re.findall(r"<!-- (\w+) -->", PAGE.read_text())
    if unknown := set(chosen) - set(sections):
        sys.exit(f"There is no section {sorted(unknown)}. Pick from {sections}.")
    for section in chosen or sections:
        # A process each, so that no section inherits another's memory or compiled code.
        code = f"from benchmarks.{section} import measure; print(measure())"
        environment = os.environ | {"SKIGEN_STREAM_BACKEND": "numba"}
        result = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
        print(f"{section}\n{result}", flush=True)
        before, marker, rest = PAGE.read_text().partition(f"<!-- {section} -->\n")
        PAGE.write_text(before + marker + result + rest[rest.index("<!-- end of table -->") :])


main(sys.argv[1:])
