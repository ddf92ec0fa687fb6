"""What `--help` shows: a command's options by topic, and then examples."""

from typing import Any

from typer.core import TyperCommand

# Each heading, and the options under it. Any others come last.
TOPICS = {
    "What to read": "--task --true --pred --score --value --category --confidence --ids --weight "
    "--scale",
    "The truth in a file of its own": "--truth-file --on --file-order",
    "What to compute": "--metric --threshold --pos-label --labels --from-logits --raw-scores "
    "--nan-policy --max-bins --max-values",
    "Groups, items and windows": "--by --slice --per --time --window --every",
    "Intervals and tests": "--ci --units --sequential --unpaired",
    "What to write": "--format --report --save --output",
    "Gates": "--fail-if-worse --fail-under --fail-over",
    "CSV files and workbooks": "--delimiter --decimal --encoding --quoting --header --text-labels "
    "--sheet",
}

_BINARY = "--task binary --true fraud"
# For each command: what an example does, and its arguments.
EXAMPLES = {
    "evaluate": {
        "A classifier's usual metrics, with a report": (
            f"rows.csv {_BINARY} --score new --report report.html"
        ),
        "AUC by country, with intervals and a gate": (
            f"rows.csv {_BINARY} --score new \\\n"
            "--metric roc_auc --by country --ci --fail-under '*/roc_auc=0.8'"
        ),
        "A high quantile for each of the last seven days": (
            "rows.csv --value amount --metric quantile_0.99 \\\n--time time --window 7d --every 1d"
        ),
    },
    "compare": {
        "Two models in one file": f"rows.csv {_BINARY} --score old --score new",
        "Fail if the second is worse in any country": (
            f"rows.csv {_BINARY} --score old --score new \\\n"
            "--by country --units customer --fail-if-worse '*/roc_auc'"
        ),
        "Two weeks, which have different rows": (
            f"week1.csv week2.csv --unpaired {_BINARY} --score new"
        ),
    },
    "drift": {
        "Two columns of two files, with a report": (
            "week1.csv week2.csv --value amount --value device --report drift.html"
        ),
        "Save a reference": "week1.csv --value amount --save reference.state",
        "Fail if a new file is far from it": "reference.state week2.csv --fail-over amount/psi=0.2",
    },
    "merge": {
        "Two shards": "part1.state part2.state --output all.state",
        "Add one to a running total": "all.state part3.state --output all.state",
        "Every shard in a folder": "parts/*.state --output all.state",
    },
    "show": {
        "The results as a table": "all.state",
        "As JSON, for a script": "all.state --format json",
        "As a report": "all.state --report report.html",
    },
}


# Typer's versions differ in whose classes the context and the formatter are, hence `Any`.
class CommandWithHelp(TyperCommand):
    """A command whose help has its options by topic, and ends with examples."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = {}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                rows[parameter.opts[0]] = row
        arguments = [name for name in rows if not name.startswith("-")]
        topics = {"Arguments": arguments} | {name: text.split() for name, text in TOPICS.items()}
        topics["Other options"] = list(rows)
        for heading, names in topics.items():
            if section := [rows.pop(name) for name in names if name in rows]:
                with formatter.section(heading):
                    formatter.write_dl(section, col_max=20)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write("\nExamples:")
        for purpose, arguments in EXAMPLES[str(self.name)].items():
            indented = arguments.replace("\n", "\n      ")
            formatter.write(f"\n  # {purpose}\n  skigen-stream {self.name} {indented}\n")
