# Build with: mkdocs build --strict -f .mkdocs.yml
site_name: ncor-sklearn
site_description: Model-free feature screening for scikit-learn.
theme:
  name: readthedocs
  highlightjs: false  # It would load from another site.
markdown_extensions:
  - toc:
      toc_depth: 3
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Using it:
      - Guide: guide.md
      - Input: input.md
      - Exploring a table: exploring.md
      - Interactions: interactions.md
      - Large tables: scaling.md
  - Evidence:
      - Methods: methods.md
      - Error rates and power: error-rates.md
      - The paper reproduced: paper.md
      - Benchmarks: benchmarks.md
  - Look-up:
      - Reference: reference.md
      - Changelog: changelog.md
