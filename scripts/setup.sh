#!/usr/bin/env bash
# Installs what make finds missing. A step does nothing, and needs no network, when what it brings
# is there. All goes under $TOOLS without root, but for the host compilers and Python themselves.
#
# usage: scripts/setup.sh STEP...
#   compilers       the C and C++ compilers
#   cuda            nvcc and the CUDA runtime, as $TOOLS/cuda
#   cuda12          CUDA 12.9 from conda-forge, as $TOOLS/cuda12
#   python-NAME     the packages in scripts/requirements/NAME.txt
#   test-packages   cmocka, Jansson, xmllint and promtool
set -euo pipefail

requirements=$(dirname "$0")/requirements
mkdir -p "${TOOLS:=.tools}"
tools=$(realpath "$TOOLS")
unpacked=$tools/unpacked
readonly OLDEST_DRIVER_FOR_CUDA_13=580

say() { echo "setup: $*" >&2; }
die() { say "$*" && exit 1; }
has() { command -v "$1" > /dev/null; }

system_install() {
    has apt-get || die "install your distribution's counterparts of these Debian packages: $*"
    ((EUID == 0)) || die "this needs root; run it, then make again: sudo apt-get install $*"
    say "installing $* with apt-get"
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" > /dev/null
}

compilers() {
    local cc=${CC:-cc} cxx=${CXX:-g++}
    { has "${cc%% *}" && has "${cxx%% *}"; } || system_install gcc g++ libc6-dev
}

virtual_environment() {
    [[ -x $tools/python/bin/pip ]] && return
    python3 -c 'import ensurepip' 2> /dev/null || system_install python3 python3-venv ca-certificates
    python3 -m venv "$tools/python"
}

python_packages() {
    local wanted=$requirements/$1.txt installed=$tools/python/$1.txt
    cmp -s "$wanted" "$installed" && return
    virtual_environment
    say "installing $wanted into $TOOLS/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
    cp "$wanted" "$installed"
}

cuda12() {
    [[ -x $tools/cuda12/bin/nvcc ]] && return
    local conda
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    [[ $conda ]] || die "CUDA 12 is needed: put its nvcc on PATH, or micromamba, which can fetch it"
    say "installing CUDA 12.9 from conda-forge into $TOOLS/cuda12"
    "$conda" create --quiet --yes --prefix "$tools/cuda12" --override-channels \
        --channel conda-forge cuda-version=12.9 cuda-nvcc-impl cuda-cudart-static > /dev/null
}

cuda() {
    local driver
    driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2> /dev/null) || true
    if [[ $driver =~ ^[0-9]+ ]] && ((BASH_REMATCH[0] < OLDEST_DRIVER_FOR_CUDA_13)); then
        say "driver ${BASH_REMATCH[0]} is too old for CUDA 13"
        cuda12
        ln -sfn cuda12 "$tools/cuda"
    else
        python_packages cuda
        (cd "$tools" && ln -sfn python/lib/python3*/site-packages/nvidia/cu13 cuda)
    fi
}

# apt with lists and a cache of its own, which needs no root.
private_apt() {
    mkdir -p "$tools"/apt/{lists,archives}/partial
    apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::lists="$tools/apt/lists" -o Dir::Cache="$tools/apt" "$@"
}

unpack() {
    has apt-get || die "install your distribution's counterparts of these Debian packages: $*"
    say "unpacking $* into $TOOLS/unpacked"
    private_apt update
    private_apt install --download-only --no-install-recommends --reinstall "$@" > /dev/null
    for package in "$tools"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$unpacked"
    done
    rm -r "$tools/apt"
}

has_library() {
    [[ $(${CC:-cc} -print-file-name="$1") == /* ]] || compgen -G "$unpacked/usr/lib/*/$1" > /dev/null
}

# An unpacked program gets a launcher in $TOOLS/bin that finds its unpacked libraries.
launcher() {
    [[ -x $unpacked/usr/bin/$1 ]] || return 0
    mkdir -p "$tools/bin"
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
        "$(echo "$unpacked"/usr/lib/*-linux-gnu)" "$unpacked/usr/bin/$1" > "$tools/bin/$1"
    chmod +x "$tools/bin/$1"
}

test_packages() {
    local missing=() PATH=$PATH:$tools/bin
    has_library libcmocka.so || missing+=(libcmocka-dev libcmocka0)
    has_library libjansson.a || missing+=(libjansson-dev)
    has xmllint || missing+=(libxml2-utils)
    has promtool || missing+=(prometheus)
    ((${#missing[@]} > 0)) || return 0
    unpack "${missing[@]}"
    launcher xmllint
    launcher promtool
}

exec {lock}> "$tools/lock"
flock "$lock"
for step in "$@"; do
    case $step in
        compilers) compilers ;;
        cuda) cuda ;;
        cuda12) cuda12 ;;
        python-*) python_packages "${step#python-}" ;;
        test-packages) test_packages ;;
        *) die "no such step: $step" ;;
    esac
done
