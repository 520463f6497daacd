#!/usr/bin/env bash
# Installs what make finds missing. A step does nothing, and needs no network, when what it brings
# is there. All goes under $TOOLS without root, but for the host compilers and Python themselves.
#
# usage: scripts/setup.sh STEP...
#   compilers       the C and C++ compilers
#   cuda            a toolkit that suits the driver and the cards: CUDA 13 from PyPI, or cuda-12.9
#   cuda-12.N       that nvcc and CUDA runtime, from conda-forge
#   portable-CPU    for x86_64 or aarch64: gcc with glibc 2.28, Jansson's source, and what a
#                   cross build needs (NVIDIA's runtime for that CPU, and qemu)
#   jansson, rpm    Jansson's static library; rpmbuild
#   python-NAME     the packages in scripts/requirements/NAME.txt
#   test-packages   cmocka, Jansson, xmllint, promtool and mandoc
#   lint-packages   clang-tidy and ShellCheck
#   actionlint      actionlint, from conda-forge
#   servers         Prometheus, node_exporter, etcd, and Kubernetes' API server and kubectl
#   system-packages Slurm, Open MPI and zsh, installed as root: unpacked elsewhere, they do not work
set -euo pipefail

scripts=$(dirname "$0")
requirements=$scripts/requirements
mkdir -p "${TOOLS:=.tools}/bin"
tools=$(realpath "$TOOLS")
unpacked=$tools/unpacked
PATH=$PATH:$tools/bin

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

conda_cuda() {
    [[ -x $tools/cuda-$1/bin/nvcc ]] ||
        conda_environment "cuda-$1" "cuda-version=$1" cuda-nvcc-impl cuda-cudart-static
}

# PyPI has a whole nvcc only from CUDA 13 on.
cuda() {
    local why
    why=$("$scripts/toolkit.sh" why-not-13)
    if [[ $why ]]; then
        say "$why, so CUDA 12 is needed, and none that suits is installed"
        conda_cuda 12.9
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
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q RPM_CONFIGDIR=%q exec %q "$@"\n' \
        "$(echo "$unpacked"/usr/lib/*-linux-gnu)" "$unpacked/usr/lib/rpm" "$unpacked/usr/bin/$1" \
        > "$tools/bin/$1"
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

# A distribution's own libjansson.a is for one CPU, and may need a newer glibc.
jansson_source() {
    [[ -f $tools/jansson/src/jansson.h ]] && return
    has apt-get || die "unpack Jansson's source (2.14 or later) as $TOOLS/jansson"
    say "fetching Jansson's source into $TOOLS/jansson"
    local file parts=$tools/apt/sources
    mkdir -p "$parts" "$tools/jansson"
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ -f $file ]] || continue
        sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" > "$parts/${file##*/}"
    done
    local sources=(-o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$parts")
    private_apt "${sources[@]}" update
    (cd "$tools/apt" && private_apt "${sources[@]}" source --download-only jansson > /dev/null)
    tar --extract --file "$tools"/apt/jansson_*.orig.tar.?z --strip-components 1 -C "$tools/jansson"
    rm -r "$tools/apt"
}

cross_runtime() {
    [[ -f $tools/cudart-$1/nvidia/cuda_runtime/lib/libcudart_static.a ]] && return
    virtual_environment
    say "installing the CUDA runtime for $1 into $TOOLS/cudart-$1"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check --no-deps \
        --platform "manylinux2014_$1" --target "$tools/cudart-$1" nvidia-cuda-runtime-cu12==12.9.79
}

# CUDA 12.4 takes gcc up to 13, and 12.9 up to 14.
portable() {
    local packages
    case $1 in
        x86_64) packages=(gxx_impl_linux-64=13 sysroot_linux-64=2.28) ;;
        aarch64) packages=(gxx_impl_linux-aarch64=14 sysroot_linux-aarch64=2.28) ;;
        *) die "a portable build is for x86_64 or aarch64, not $1" ;;
    esac
    [[ -x $tools/gcc-$1/bin/$1-conda-linux-gnu-g++ ]] || conda_environment "gcc-$1" "${packages[@]}"
    jansson_source
    if [[ $1 != "$(uname -m)" ]]; then
        cross_runtime "$1"
        debian_packages "qemu-$1:qemu-user"
    fi
}

workflow_linter() {
    has actionlint && return
    conda_environment actionlint actionlint
    ln -sf ../actionlint/bin/actionlint "$tools/bin"
}

servers() {
    debian_packages prometheus:prometheus prometheus-node-exporter:prometheus-node-exporter \
        etcd:etcd-server openssl:openssl
    has kube-apiserver && has kubectl && return
    conda_environment kubernetes kubernetes-server kubernetes-client
    ln -sf ../kubernetes/bin/{kube-apiserver,kubectl} "$tools/bin"
}

system_packages() {
    local packages=(git hostname iproute2 libarchive13 munge openmpi-bin slurm-client slurmctld slurmd zsh)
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
        cuda-12.*) conda_cuda "${step#cuda-}" ;;
        portable-*) portable "${step#portable-}" ;;
        jansson) debian_packages libjansson.a:libjansson-dev ;;
        rpm) debian_packages rpmbuild:rpm rpm:rpm rpm2archive:rpm2cpio ;;
        python-*) python_packages "${step#python-}" ;;
        test-packages) test_packages ;;
        lint-packages) debian_packages clang-tidy-22:clang-tidy-22 shellcheck:shellcheck ;;
        servers) servers ;;
        system-packages) system_packages ;;
        actionlint) workflow_linter ;;
        *) die "no such step: $step" ;;
    esac
done
