"""`python -m benchmarks [SECTION...]` measures, and rewrites the tables of docs/benchmarks.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def processor() -> str:
    description = Path("/proc/cpuinfo").read_text()
    name, family, model = (
        re.findall(rf"^{field}\s*: (.+)$", description, re.MULTILINE)[:1] or ["unknown"]
        for field in ("model name", "cpu family", "model")
    )
    n_cores = len(os.sched_getaffinity(0))
    return f"{n_cores} cores of {name[0]}, family {family[0]}, model {model[0]}"


def main(chosen: list[str]) -> None:
    sections = re.findall(r"<!-- (\w+) -->", PAGE.read_text())
    if unknown := set(chosen) - set(sections):
        sys.exit(f"There is no section {sorted(unknown)}. Pick from {sections}.")
    for section in chosen or sections:
        # A process each, so that no section inherits another's memory or compiled code.
        code = f"from benchmarks.{section} import measure; print(measure())"
        environment = os.environ | {"SKIGEN_STREAM_BACKEND": "numba"}
        result = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
        result += f"\nMeasured on {processor()}.\n"
        print(f"{section}\n{result}", flush=True)
        before, marker, rest = PAGE.read_text().partition(f"<!-- {section} -->\n")
        PAGE.write_text(before + marker + result + rest[rest.index("<!-- end of table -->") :])


main(sys.argv[1:])
