site_name: skigen_stream
theme:
  name: material
  font: false
hooks:
  - tools/site_pages.py
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # Names, signatures and lists of settings are put together on import.
            force_inspection: true
            show_root_heading: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: false
            show_signature: true
            filters: ["!^_"]
            docstring_options:
              warnings: false
markdown_extensions:
  - pymdownx.superfences
  - toc:
      toc_depth: 2
nav:
  - index.md
  - accumulators.md
  - metrics.md
  - composition.md
  - items.md
  - text.md
  - vision.md
  - comparing.md
  - files.md
  - integrations.md
  - custom-metrics.md
  - saved-state.md
  - coming-from.md
  - benchmarks.md
  - how-it-works.md
  - reference.md
