# The site. scripts/docs gathers its pages in build/docs/pages, and builds it.
site_name: Polykos
docs_dir: build/docs/pages
site_dir: build/site
use_directory_urls: false
strict: true
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer]
extra_css: [docs/site/site.css]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
nav:
  - Home: README.md
  - Start here:
      - docs/tutorial.md
      - docs/cuda.md
      - docs/workloads.md
      - docs/slower.md
      - docs/building.md
      - docs/glossary.md
  - Your own program:
      - docs/porting.md
      - docs/library.md
      - docs/boxes.md
      - docs/particles.md
      - docs/irregular.md
      - docs/tasks.md
  - Running:
      - docs/input.md
      - docs/checkpoints.md
      - docs/mpi.md
  - Looking up:
      - docs/reference.md
      - API reference: api/index.html
      - Commands: commands.md
      - docs/performance.md
      - docs/formats.md
      - docs/reproducibility.md
  - Changing Polykos:
      - docs/architecture.md
      - CONTRIBUTING.md
