"""MkDocs hooks. They add the pages that are made from other files, so that docs/ stays plain."""

import inspect
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

import skigen_stream
from skigen_stream import custom

ROOT = Path(__file__).parents[1]


def reference() -> str:
    entries = ["# API reference"]
    for module in (skigen_stream, custom):
        for name in sorted(module.__all__):
            if not callable(public := getattr(module, name)):
                continue
            home = f"{public.__module__}.{public.__name__}"
            shown = module.__name__.replace("skigen_stream", "ss")
            options = f"heading: {shown}.{name}\n      toc_label: {name}"
            if inspect.isclass(public) and not issubclass(public, skigen_stream.Accumulator):
                options += "\n      members: false"
            entries.append(f"::: {home}\n    options:\n      {options}")
    return "\n\n".join(entries)


def on_files(files: Files, config: Any) -> Files:
    pages = {
        "index.md": (ROOT / "README.md").read_text().replace("](docs/", "]("),
        "api.md": reference(),
    }
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    for example in [*ROOT.glob("examples/**/*.py"), *ROOT.glob("examples/*.csv")]:
        name = example.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(example)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point links to the examples, which lie beside docs/, at their copies inside the site."""
    return markdown.replace("../examples/", "examples/")
