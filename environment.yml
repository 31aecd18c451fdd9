# Everything that builds, tests and benchmarks knr without root:
#   micromamba create -f environment.yml && micromamba activate knr
name: knr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - ninja
  - ccache
  - eigen>=5
  - ceres-solver
  - tbb-devel
  - libhwy
  - cli11
  - tomlplusplus
  - nlohmann_json
  - zlib
  - libboost-devel
  - gtest
  - rapidcheck
  - benchmark
  - python=3.12  # the newest for which Gymnasium 1.x can be installed
  - pip
  - pybind11>=3
  - scikit-build-core>=1.1
  - mujoco-python
  - imageio
  - pytest
  - ruff
  - mypy
  - numpy
  - scipy
  - gymnasium>=1.2
  - distributed
  - jax
  - jaxlib=*=cpu*
