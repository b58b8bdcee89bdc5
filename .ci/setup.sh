# shellcheck shell=bash
# Installs what `./x` finds missing. Tools that Debian lacks go into a cache folder, and nowhere on the PATH.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/lindwurm-tools

# Debian's names, each with a command that succeeds if the thing is there under any name.
to_build=(
    "build-essential:command -v cc"
    "pkg-config:command -v pkg-config"
    "libasound2-dev:pkg-config --exists alsa"
    "libudev-dev:pkg-config --exists libudev"
)
to_draw=(
    "libvulkan1:has_library libvulkan.so.1"
    "mesa-vulkan-drivers:compgen -G '/usr/share/vulkan/icd.d/*.json' || compgen -G '/etc/vulkan/icd.d/*.json'"
)
for_a_window=(
    "libx11-xcb1:has_library libX11-xcb.so.1"
    "libxcursor1:has_library libXcursor.so.1"
    "libxi6:has_library libXi.so.6"
    "libxkbcommon-x11-0:has_library libxkbcommon-x11.so.0"
)
to_test=(
    "xvfb:command -v Xvfb"
    "xdotool:command -v xdotool"
    "openssl:command -v openssl"
    "x11-xkb-utils:command -v setxkbmap"
    "libegl1:has_library libEGL.so.1"
    "libgl1-mesa-dri:compgen -G '/usr/lib*/dri/*_dri.so' || compgen -G '/usr/lib/*/dri/*_dri.so'"
)
to_check=(
    "npm:command -v npm"
    "shellcheck:command -v shellcheck"
)
to_play_exports=(
    "chromium:command -v chromium"
    "wine:command -v wine"
    "wine64:command -v wine"
    "osslsigncode:command -v osslsigncode"
    "openssl:command -v openssl"
    "binutils:command -v objdump"
)
to_compare=(
    "python3:command -v python3"
    "lua5.4:command -v lua5.4"
    "luajit:command -v luajit"
    "godot3:command -v godot3"
    "godot3-server:command -v godot3-server"
)

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$1"; }
has_display() { [[ $(uname) != Linux || -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; }

need() {
    [[ $(uname) == Linux ]] || return 0
    local missing=() root=() wanted
    for wanted in "$@"; do
        eval "${wanted#*:}" >/dev/null 2>&1 || missing+=("${wanted%%:*}")
    done
    ((${#missing[@]})) || return 0
    echo "These system packages are missing: ${missing[*]}" >&2
    ((EUID == 0)) || root=(sudo)
    if ! command -v apt-get >/dev/null || { ((EUID != 0)) && ! command -v sudo >/dev/null; }; then
        echo "Install them, or your system's packages for the same things, and run this again." >&2
        exit 2
    fi
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Keeps conda-forge's packages in a folder of their own: `from_conda FOLDER PACKAGE…`.
from_conda() {
    local folder=$tools/$1 mamba=$tools/bin/micromamba
    [[ $(cat "$folder/.packages" 2>/dev/null) != "$*" ]] || return 0
    if command -v micromamba >/dev/null; then
        mamba=micromamba
    elif [[ $(uname -sm) != "Linux x86_64" ]]; then
        echo "This needs ${*:2} from conda-forge. Install micromamba, and run this again." >&2
        exit 2
    elif [[ ! -x $mamba ]]; then
        need "curl:command -v curl" "bzip2:command -v bzip2"
        mkdir -p "$tools"
        curl -fsSL -o "$tools/micromamba.tar.bz2" https://conda.anaconda.org/conda-forge/linux-64/micromamba-2.3.2-0.tar.bz2
        sha256sum -c <<<"5512233cdd8564a671626081026dc861537a963baa06706baab08fac6f3bb9d2  $tools/micromamba.tar.bz2" >&2
        tar -xjf "$tools/micromamba.tar.bz2" -C "$tools" bin/micromamba
    fi
    "$mamba" create -y -q -r "$tools/packages" -p "$folder" -c conda-forge "${@:2}" >&2
    echo "$*" >"$folder/.packages"
}

rust_has() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*" >/dev/null || rustup target add "$1" >/dev/null 2>&1
}

# Makes this shell's Rust one that has a target. Where rustup cannot add it, conda-forge has a matching set.
use_rust_for() {
    rust_has "$1" && return
    local version=1.96.0
    from_conda rust "rust=$version" "rust-src=$version" "rust-std-wasm32-unknown-unknown=$version" \
        "rust-std-x86_64-pc-windows-msvc=$version" "rust-std-aarch64-apple-darwin=$version"
    export PATH=$tools/rust/bin:$PATH CARGO_TARGET_DIR=$target/cross
}

# Makes this shell build for Linux against the C library of 2018, so that the programs run on old distributions.
use_old_linux() {
    from_conda old-linux sysroot_linux-64=2.28
    old_linux=$tools/old-linux/x86_64-conda-linux-gnu/sysroot
    local root=$old_linux
    export CFLAGS_x86_64_unknown_linux_gnu=--sysroot=$root
    # This machine's ALSA and udev want a newer one, but a player's machine has its own.
    local link=("--sysroot=$root" "-B$root/usr/lib64" "-L$root/usr/lib64" "-Wl,--allow-shlib-undefined")
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS=${link[*]/#/-Clink-arg=}
}

# It must be of the library's own version.
need_wasm_bindgen() {
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/.*"\(.*\)"/\1/p;}' Cargo.lock)
    [[ $("$tools/bin/wasm-bindgen" --version 2>/dev/null) == *" $version" ]] ||
        cargo install --root "$tools" --version "$version" --bin wasm-bindgen wasm-bindgen-cli
}

need_cargo_about() {
    local version=0.9.3
    [[ $("$tools/bin/cargo-about" --version 2>/dev/null) == *" $version" ]] ||
        cargo install --root "$tools" --locked --version $version --features cli cargo-about
}

need_node_modules() {
    need "npm:command -v npm"
    [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] || npm ci --prefix "$1" --silent
}
