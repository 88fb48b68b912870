# What the scripts in this folder share: installing Debian packages, and building. To be sourced.

project="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

# Hashes of the inputs with which a check has passed. Removing the folder makes every check run again.
passed="${XDG_CACHE_HOME:-$HOME/.cache}/shardscope/passed"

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

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed for you. It needs the equivalents of: $*" >&2
        return
    fi
    local missing=() package sudo=()
    for package; do
        [[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    [[ $EUID -eq 0 ]] || sudo=(sudo)
    echo "Installing${sudo:+ through sudo}: ${missing[*]}" >&2
    # One unreachable source of other software need not stop this.
    "${sudo[@]}" apt-get update -qq >&2 || true
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build PRESET TARGET. A folder that is configured already is left as its owner set it up.
build() {
    configure "$1"
    cmake --build "$(folder_of "$1")" --target "$2" --parallel "$(nproc)" >&2
}

# configure PRESET
configure() {
    [[ -f "$(folder_of "$1")/build.ninja" || -f "$(folder_of "$1")/Makefile" ]] ||
        cmake -S "$project" --preset "$1" --log-level=WARNING >&2
}

# folder_of PRESET
folder_of() {
    [[ $1 == release ]] && echo "$project/build" || echo "$project/build-$1"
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
