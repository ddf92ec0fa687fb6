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
  - Guides:
      - guides/training-loop.md
      - guides/files-and-clusters.md
      - guides/release-decision.md
      - guides/language-models.md
      - guides/search.md
      - guides/vision.md
      - guides/monitoring.md
  - Reference:
      - reference/accumulators.md
      - reference/inputs.md
      - reference/metrics.md
      - reference/wrappers.md
      - reference/intervals.md
      - reference/text.md
      - reference/retrieval.md
      - reference/detection.md
      - reference/drift.md
      - reference/command.md
      - reference/files.md
      - reference/integrations.md
      - reference/custom-metrics.md
      - reference/saved-state.md
      - api.md
  - coming-from.md
  - benchmarks.md
  - how-it-works.md
