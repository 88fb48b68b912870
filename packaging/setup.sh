# What the scripts in this folder share: getting compilers and libraries, and building. To be sourced.

project="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/shardscope"

# The prefix of the conda-forge toolchain, once it is in use, and what CMake is told of it.
toolchain=
configure_options=()

# Hashes of the inputs with which a check has passed. Removing the folder makes every check run again.
passed="$cache/passed"

# Lets checkouts in different folders share what ccache keeps, and lets it keep what uses a precompiled header.
export CCACHE_BASEDIR="$project" CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros

build_packages=(
    g++ cmake ninja-build pkg-config ccache mold
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins libqcustomplot-dev fonts-inter fonts-dejavu-core
    libhdf5-dev nlohmann-json3-dev libcli11-dev libfmt-dev libboost-dev libcereal-dev libre2-dev
    libflatbuffers-dev flatbuffers-compiler libprotobuf-dev protobuf-compiler libzstd-dev zlib1g-dev libminizip-dev libblosc-dev
    libgtest-dev libgmock-dev
)
test_packages=(python3-h5py python3-pytest poppler-utils)

# missing_packages PACKAGE...
missing_packages() {
    local package
    for package; do
        [[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || echo "$package"
    done
}

# install_packages PACKAGE...
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed for you. It needs the equivalents of: $*" >&2
        return
    fi
    local missing=($(missing_packages "$@")) sudo=()
    [[ ${#missing[@]} -gt 0 ]] || return 0
    [[ $EUID -eq 0 ]] || sudo=(sudo)
    echo "Installing${sudo:+ through sudo}: ${missing[*]}" >&2
    # One unreachable source of other software need not stop this.
    "${sudo[@]}" apt-get update -qq >&2 || true
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# apt_can_provide PACKAGE...: whether this system's packages are new enough, and are installed or can be.
apt_can_provide() {
    local ID= VERSION_ID=
    [[ ! -r /etc/os-release ]] || eval "$(grep -E '^(ID|VERSION_ID)=' /etc/os-release)"
    case "$ID ${VERSION_ID%%.*}" in
        "debian " | "debian 1"[2-9] | "ubuntu 2"[4-9]) ;;
        *) return 1 ;;
    esac
    [[ $EUID -eq 0 || -z "$(missing_packages "$@")" ]] && return
    command -v sudo >/dev/null && { [[ " $(id -nG) " == *" sudo "* ]] || sudo -n -l &>/dev/null; }
}

# Prints the user's micromamba, mamba or conda. In a shell that they have set up, only a variable has the path.
conda_program() {
    local program
    for program in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
        type -P "$program" && return
    done
    return 1
}

# provide PACKAGE...: these Debian packages or, where apt cannot give them, the conda-forge toolchain.
provide() {
    case "${SHARDSCOPE_TOOLCHAIN:-}" in
        conda) use_conda_toolchain ;;
        system) install_packages "$@" ;;
        "")
            if apt_can_provide "$@" || [[ -e $project/build/CMakeCache.txt && ! -e /etc/debian_version ]]; then
                install_packages "$@"
            elif conda_program >/dev/null || [[ -d $cache/environments/build ]]; then
                echo "apt cannot provide the compilers and libraries here, so they come from conda-forge." >&2
                use_conda_toolchain
            else
                echo "apt cannot provide the compilers and libraries here, and there is no micromamba, mamba or conda" \
                    "to take them from conda-forge. Install one of those, which needs no root: see docs/installing.md." \
                    "To build with what is installed already, set SHARDSCOPE_TOOLCHAIN=system." >&2
                exit 1
            fi
            ;;
        *)
            echo "SHARDSCOPE_TOOLCHAIN is '$SHARDSCOPE_TOOLCHAIN', but must be conda or system." >&2
            exit 2
            ;;
    esac
}

# Makes `build` and `configure` use the conda-forge environment at $toolchain and nothing of the system's.
use_conda_toolchain() {
    if [[ $(uname -sm) != "Linux x86_64" ]]; then
        echo "The conda-forge toolchain is defined for Linux on x86-64 only. To build with what is installed," \
            "set SHARDSCOPE_TOOLCHAIN=system; docs/building.md lists the libraries." >&2
        exit 1
    fi
    toolchain="$("$project/packaging/environment" build)"
    export PATH="$toolchain/bin:$PATH" CC="$toolchain/bin/gcc" CXX="$toolchain/bin/g++" CMAKE_PREFIX_PATH="$toolchain"
    # A cluster's modules and the user's own environments set these, and would mix in other libraries.
    unset CFLAGS CXXFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH HDF5_ROOT \
        PYTHONPATH QT_PLUGIN_PATH
    local qcustomplot
    qcustomplot="$("$project/packaging/portable/qcustomplot")"
    configure_options=(-DSHARDSCOPE_QCUSTOMPLOT="$qcustomplot" -DCMAKE_IGNORE_PREFIX_PATH="/;/usr;/usr/local")
}

# unpack_source_package NAME FOLDER: the system's source of NAME, with its patches applied. Needs no root.
unpack_source_package() (
    command -v apt-get >/dev/null && mkdir -p "$2" || exit
    folder="$(realpath "$2")"
    work="$(mktemp -d)"
    trap 'rm -rf "$work"' EXIT
    cd "$work" && mkdir -p lists/partial none || exit
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main universe' | sort -u >sources.list
    apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none"
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
    # Some of the sources have no source packages.
    "${apt[@]}" update &>/dev/null || true
    "${apt[@]}" source --download-only "$1" >/dev/null &&
        tar -xf ./*.orig.tar.?z -C "$folder" --strip-components=1 && tar -xf ./*.debian.tar.?z || exit
    for name in $(grep -sv '^#' debian/patches/series); do
        patch --silent -p1 -d "$folder" <"debian/patches/$name" >&2 || exit
    done
)

# build PRESET TARGET. A folder that is configured already is left as its owner set it up.
build() {
    local folder
    folder="$(folder_of "$1")"
    configure "$1"
    [[ -e $folder/shardscope ]] ||
        echo "Compiling in $folder on $(nproc) cores. The program takes about ten minutes on two cores, and its tests" \
            "about as long again. Later runs compile only what has changed." >&2
    cmake --build "$folder" --target "$2" --parallel "$(nproc)" >&2
    # The manual and the other scripts name build/shardscope.
    if [[ -n $toolchain && $1 == release && ! -e $project/build/CMakeCache.txt ]]; then
        mkdir -p "$project/build"
        ln -sf ../build-conda/shardscope "$project/build/shardscope"
    fi
}

# configure PRESET
configure() {
    [[ -f "$(folder_of "$1")/build.ninja" || -f "$(folder_of "$1")/Makefile" ]] ||
        cmake -S "$project" -B "$(folder_of "$1")" --preset "$1" --log-level=WARNING \
            ${configure_options[@]+"${configure_options[@]}"} >&2
}

# folder_of PRESET
folder_of() {
    local folder="$project/build${toolchain:+-conda}"
    [[ $1 == release ]] && echo "$folder" || echo "$folder-$1"
}

# unless_passed PATH... -- COMMAND...
# Runs the command unless it has passed before with the same files under those paths, and the same system packages.
unless_passed() {
    local inside=() outside=() stamp
    while [[ $1 != -- ]]; do
        [[ $1 == ../* ]] && outside+=("$1") || inside+=("$1")
        shift
    done
    shift
    stamp="$passed/$({
        echo "$@"
        dpkg-query -W
        git ls-files -z --cached --others --exclude-standard -- "${inside[@]}" | xargs -0 sha256sum
        [[ ${#outside[@]} -eq 0 ]] || find "${outside[@]}" -type f -print0 | sort -z | xargs -0 sha256sum
    } | sha256sum | cut -d' ' -f1)"
    if [[ -e $stamp ]]; then
        echo "Skipped: it has passed before with these very inputs."
        return
    fi
    "$@" || return
    mkdir -p "$passed"
    touch "$stamp"
}
