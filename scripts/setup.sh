#!/usr/bin/env bash
# Installs what make finds missing. A step does nothing, and needs no network, when what it brings
# is there. All goes under $TOOLS without root, but for the host compilers and Python themselves.
#
# usage: scripts/setup.sh STEP...
#   compilers       the C and C++ compilers
#   cuda            nvcc and the CUDA runtime, as $TOOLS/cuda
#   cuda12          CUDA 12.9 from conda-forge, as $TOOLS/cuda12
#   python-NAME     the packages in scripts/requirements/NAME.txt
#   test-packages   cmocka, Jansson, xmllint, promtool and mandoc
#   lint-packages   clang-tidy and ShellCheck
#   actionlint      actionlint, from conda-forge
#   system-packages Slurm and zsh, installed as root: unpacked elsewhere, they do not work
set -euo pipefail

requirements=$(dirname "$0")/requirements
mkdir -p "${TOOLS:=.tools}/bin"
tools=$(realpath "$TOOLS")
unpacked=$tools/unpacked
PATH=$PATH:$tools/bin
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

# usage: conda_environment FOLDER PACKAGE...
conda_environment() {
    local conda
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    [[ $conda ]] || die "micromamba, mamba or conda is needed to fetch ${*:2}"
    say "installing ${*:2} from conda-forge into $TOOLS/$1"
    "$conda" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge \
        "${@:2}" > /dev/null
}

cuda12() {
    [[ -x $tools/cuda12/bin/nvcc ]] ||
        conda_environment cuda12 cuda-version=12.9 cuda-nvcc-impl cuda-cudart-static
}

cuda() {
    local driver
    driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2> /dev/null) || true
    if [[ $driver =~ ^[0-9]+ ]] && ((BASH_REMATCH[0] < OLDEST_DRIVER_FOR_CUDA_13)); then
        say "driver ${BASH_REMATCH[0]} is too old for CUDA 13; an nvcc 12 on PATH would also do"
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
    private_apt install --download-only --no-install-recommends --reinstall "$@" > /dev/null ||
        die "apt could not fetch $*; install them another way"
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
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
        "$(echo "$unpacked"/usr/lib/*-linux-gnu)" "$unpacked/usr/bin/$1" > "$tools/bin/$1"
    chmod +x "$tools/bin/$1"
}

# Each argument is NEED:PACKAGE, where NEED is a program or the file name of a library.
debian_packages() {
    local entry need packages=() programs=()
    for entry in "$@"; do
        need=${entry%:*}
        if [[ $need == lib* ]]; then
            has_library "$need" || packages+=("${entry#*:}")
        elif ! has "$need"; then
            packages+=("${entry#*:}")
            programs+=("$need")
        fi
    done
    ((${#packages[@]} > 0)) || return 0
    unpack "${packages[@]}"
    for need in "${programs[@]}"; do
        launcher "$need"
    done
}

# promtool came in the package prometheus before it had its own.
test_packages() {
    debian_packages libcmocka.so:libcmocka-dev libcmocka.so:libcmocka0 libjansson.a:libjansson-dev \
        xmllint:libxml2-utils 'promtool:^prom(etheus|tool)$' mandoc:mandoc
}

workflow_linter() {
    has actionlint && return
    conda_environment actionlint actionlint
    ln -sf ../actionlint/bin/actionlint "$tools/bin"
}

system_packages() {
    local packages=(git hostname iproute2 munge slurm-client slurmctld slurmd zsh)
    local states
    states=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u) || true
    [[ $states == installed ]] || system_install "${packages[@]}"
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
        lint-packages) debian_packages clang-tidy-22:clang-tidy-22 shellcheck:shellcheck ;;
        system-packages) system_packages ;;
        actionlint) workflow_linter ;;
        *) die "no such step: $step" ;;
    esac
done
