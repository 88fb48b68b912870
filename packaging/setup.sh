# What the scripts in this folder share: installing Debian packages, and building. To be sourced.

project="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

build_packages=(
    g++ cmake ninja-build pkg-config
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins libqcustomplot-dev fonts-inter fonts-dejavu-core
    libhdf5-dev nlohmann-json3-dev libcli11-dev libfmt-dev libeigen3-dev libboost-dev libcereal-dev libre2-dev
    libflatbuffers-dev flatbuffers-compiler libprotobuf-dev protobuf-compiler libzstd-dev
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

# configure FOLDER [CMAKE ARGUMENT...]. A folder that is configured already is left as its owner set it up.
configure() {
    local folder="$project/$1"
    shift
    [[ -f "$folder/build.ninja" || -f "$folder/Makefile" ]] && return
    # One compilation for each folder of sources takes a third of the time of one for each file.
    cmake -S "$project" -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@" >&2
}

# build FOLDER TARGET
build() {
    cmake --build "$project/$1" --target "$2" --parallel "$(nproc)" >&2
}
