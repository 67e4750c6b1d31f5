- id: derivations
  name: derivations
  description: Check each step of the mathematics in Markdown, LaTeX and notebooks.
  entry: derivations check
  language: python
  files: (?i)\.(md|markdown|mdx|qmd|rmd|myst|ipynb|tex|ltx|latex)$
  require_serial: true # the command spreads its own work over the cores
