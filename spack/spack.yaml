# Builds this checkout as it stands: spack -e spack install
# For GPUs, first: spack -e spack change polykos +cuda cuda_arch=90
spack:
  repos:
    polykos: $env/spack_repo/polykos
  specs:
    - polykos@main
  develop:
    polykos:
      spec: polykos@=main
      path: $env/..
  concretizer:
    unify: true
  view: true
