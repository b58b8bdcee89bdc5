#!/usr/bin/env bash
# Sets up what is missing, and then plays, tests or measures Lindwurm.
set -euo pipefail
here=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")"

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
    "libegl1:has_library libEGL.so.1"
    "libgl1-mesa-dri:compgen -G '/usr/lib*/dri/*_dri.so' || compgen -G '/usr/lib/*/dri/*_dri.so'"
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

play() {
    local game=content/starter
    if (($#)) && [[ $1 != -* ]]; then
        game=$(cd "$here" && cd "$1" && pwd)
        shift
    fi
    if has_display; then
        need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}"
        exec cargo run --locked -- run "$game" "$@"
    fi
    need "${to_build[@]}" "${to_draw[@]}"
    local picture=${CARGO_TARGET_DIR:-$PWD/target}/screenshot.png
    echo "There is no display, so the game plays headless for a second." >&2
    cargo run --locked -- run "$game" --headless --ticks 60 --screenshot "$picture" "$@"
    echo "Its picture is in $picture" >&2
}

run_tests() {
    need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}" "${to_test[@]}"
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
    cargo fmt --all --check
    # Clippy is the type check too.
    cargo clippy --locked --workspace --all-targets -- -D warnings
    cargo test --locked --workspace "$@"
}

bench() {
    need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}" "${to_test[@]}" "${to_compare[@]}"
    cargo build --locked --release
    local name names=("$@")
    (($#)) || mapfile -t names < <(basename -s .py tests/bench/*.py)
    for name in "${names[@]}"; do
        echo "== $name"
        python3 -B "tests/bench/$name.py" "${CARGO_TARGET_DIR:-target}/release/lindwurm"
    done
}

command -v cargo >/dev/null || { echo "Install Rust first: https://rustup.rs" >&2; exit 2; }
case ${1:-} in
    play) play "${@:2}" ;;
    test) run_tests "${@:2}" ;;
    bench) bench "${@:2}" ;;
    *) echo "usage: ./x play [GAME] [FLAGS] | ./x test [FILTER] | ./x bench [NAME…]" >&2; exit 2 ;;
esac
