# Sourced by .ci/run and .ci/full: the tools that users do not need.
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"
cd "$root"

install_packages "${library_packages[@]}" "${test_packages[@]}" clang-format-22 clang-tidy-22 git \
  chromium chromium-driver python3-selenium munge slurm-client slurmctld slurmd gcc-arm-none-eabi \
  libnewlib-dev
make_conda_environment
