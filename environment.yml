# Everything that builds, tests and benchmarks knr without root:
#   micromamba create -f environment.yml && micromamba activate knr
name: knr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - gxx>=14
  - cmake>=3.25
  - ninja
  - ccache
  - eigen>=5
  - ceres-solver
  - tbb-devel
  - libhwy
  - cli11
  - tomlplusplus
  - nlohmann_json
  - fmt
  - zlib
  - libboost-devel
  - gtest
  - rapidcheck
  - benchmark
  - python=3.12
  - pip
  - pybind11
  - scikit-build-core
  - mujoco-python
  - imageio
  - pytest
  - ruff
  - mypy
  - numpy
  - scipy
  - gymnasium
  - jax
  - jaxlib=*=cpu*
