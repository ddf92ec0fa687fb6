"""From a language model's JSON log to a gate that fails a build if its answers are too poor."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

# A question's topic, the answers that count as right, and what the model wrote.
ANSWERS = [
    ("geography", ["Oslo"], "Oslo."),
    ("geography", ["the Nile", "Nile River"], "The Nile"),
    ("geography", ["Canberra"], "Canberra"),
    ("arithmetic", ["42", "forty-two"], "42"),
    ("arithmetic", ["17"], "19"),
    ("arithmetic", ["8", "eight"], ""),
]

with tempfile.TemporaryDirectory() as folder:
    log = Path(folder) / "log.jsonl"
    records = [
        {"doc": {"topic": topic, "answers": answers}, "response": response}
        for topic, answers, response in ANSWERS
    ]
    log.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    # In a shell, this starts with `skigen-stream evaluate log.jsonl`.
    command = [sys.executable, "-m", "skigen_stream", "evaluate", str(log), "--task", "text"]
    command += ["--true", "doc.answers", "--pred", "response", "--by", "doc.topic"]
    command += ["--metric", "exact_match:normalize=squad", "--metric", "token_f1"]
    for gate in ("exact_match=0.6", "*/exact_match=0.6"):  # Over all rows, and in every topic.
        status = subprocess.run([*command, "--fail-under", gate], check=False).returncode
        print(f"--fail-under {gate} exits with {status}\n", flush=True)
