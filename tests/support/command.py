import json
import shlex

import pytest

testing, commands = map(pytest.importorskip, ("typer.testing", "skigen_stream.cli.commands"))


def run(line, *more, status=0, given=None):
    arguments = [*shlex.split(line), *map(str, more)]
    result = testing.CliRunner().invoke(commands.app, arguments, given, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def flat(line, *more, given=None):
    return json.loads(run(line, *more, "--format", "json", given=given).stdout)
