# Sourced by the other scripts. All of its output goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

library_packages=(ninja-build ccache libboost-dev libceres-dev libcli11-dev libeigen3-dev
  libhwy-dev libtbb-dev libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev)
test_packages=(libbenchmark-dev libgtest-dev librapidcheck-dev pybind11-dev python3-dev
  python3-pytest python3-scipy)

# The environment of environment.yml brings everything, and has a build folder of its own.
if [[ -f ${CONDA_PREFIX:-}/include/hwy/highway.h ]]; then
  in_conda=true build=$root/build/conda python=$CONDA_PREFIX/bin/python
else
  in_conda=false build=$root/build/release python=/usr/bin/python3
fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/knr

# Debian's MuJoCo is 2.2, which cannot load many of today's models. So conda-forge's is used if
# there is a program to install it.
mujoco='' conda_installer=$(type -P micromamba mamba conda | head -n 1 || true)
if [[ -z $conda_installer ]]; then
  library_packages+=(libmujoco-dev)
elif ! $in_conda; then
  mujoco=$cache/mujoco
fi

install_mujoco() (
  mkdir -p "$cache"
  exec 8>"$cache/.lock" && flock 8
  [[ -f $mujoco/installed ]] && return
  echo "Installing conda-forge's MuJoCo in $mujoco"
  rm -rf "$mujoco"
  "$conda_installer" create -y -q -p "$mujoco" --override-channels -c conda-forge libmujoco
  rm -f "$mujoco"/lib/libz.so*  # it would hide the zlib that knr links to
  touch "$mujoco/installed"
)

# Installs those of the named Debian packages that are missing.
install_packages() {
  if $in_conda || ! command -v apt-get >/dev/null; then return; fi
  local missing=() package installed as_root=()
  installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do grep -qxF "installed $package" <<<"$installed" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2 </dev/null

# build PRESET TARGET [CMAKE_ARGUMENT...]: builds what is stale in $build.
build() (
  if ! command -v cmake >/dev/null; then
    echo "knr needs CMake 4.4 and GCC 16, and there is no cmake. environment.yml has both:"
    echo "  micromamba create -f environment.yml && micromamba activate knr"
    exit 1
  fi
  mkdir -p "$build"
  exec 9>"$build/.lock" && flock 9 # several runs may start at once
  export CCACHE_BASEDIR=$root
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
  configure=(cmake -S "$root" -B "$build" --preset "$1" --log-level=WARNING "${@:3}")
  if [[ $mujoco ]]; then
    install_mujoco
    configure+=(-DMUJOCO_INCLUDE_DIR="$mujoco/include" -DMUJOCO_LIBRARY="$mujoco/lib/libmujoco.so")
  fi
  if [[ $1 != release ]]; then
    "${configure[@]}" -DPython_EXECUTABLE="$python" >/dev/null
  elif [[ ! -f $build/build.ninja ]] || ! grep -qF "$mujoco" "$build/CMakeCache.txt"; then
    "${configure[@]}" >/dev/null
  fi
  cmake --build "$build" --target "$2" --parallel "$(nproc)" |
    { grep --line-buffered -vE '^ninja: no work|Re-checking globbed' || true; }
) >&2 </dev/null

# For CI and the benchmarks: the environment of environment.yml, outside the checkout.
conda=$cache/conda
make_conda_environment() {
  cmp -s "$root/environment.yml" "$conda/environment.yml" && return
  micromamba create -y -q -p "$conda" -f "$root/environment.yml"
  cp "$root/environment.yml" "$conda/"
} >&2

install_python_package() {
  CCACHE_BASEDIR=$root CMAKE_CXX_COMPILER_LAUNCHER=ccache micromamba run -p "$conda" \
    pip install -q --root-user-action=ignore --no-build-isolation --no-deps -Cbuild-dir=build/wheel "$root"
} >&2

# Adds the public suites of bench/suites to that environment.
install_suites() {
  [[ -f $conda/suites-installed ]] && return
  local package install=(micromamba install -y -q -p "$conda" --override-channels -c conda-forge)
  # One at a time, since solving them together can take many minutes.
  for package in lxml tqdm box2d-py pygame; do
    timeout 600 "${install[@]}" --freeze-installed "$package"
  done
  # By address, which skips their dependencies: those cannot be solved, and the suite uses none.
  for package in dm-env dm-control; do
    "${install[@]}" "$(micromamba search --override-channels -c conda-forge --json "$package" |
      "$conda/bin/python" -c 'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])')"
  done
  touch "$conda/suites-installed"
} >&2
