#!/usr/bin/env bash
# Sets up what is missing, and then plays, tests, measures or ships Lindwurm.
set -euo pipefail
here=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")"
target=${CARGO_TARGET_DIR:-$PWD/target}
# shellcheck source=.ci/setup.sh
source .ci/setup.sh

play() {
    local game=content/starter
    if (($#)) && [[ $1 != -* ]]; then
        game=$(cd "$here" && cd "$1" && pwd)
        shift
    fi
    if has_display; then
        need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}"
        exec cargo run --locked --profile play --no-default-features -- run "$game" "$@"
    fi
    need "${to_build[@]}" "${to_draw[@]}"
    local picture=$target/screenshot.png
    echo "There is no display, so the game plays headless for a second." >&2
    cargo run --locked --profile play --no-default-features -- run "$game" --headless --ticks 60 --screenshot "$picture" "$@"
    echo "Its picture is in $picture" >&2
}

# Clippy is the type check too. Nothing is linked, so other systems' C code need not be compiled.
check_target() (
    use_rust_for "$1"
    export {CC,CXX,AR}"_${1//-/_}=$PWD/.ci/no-compiler"
    cargo clippy --locked --target "$1" "${@:2}" -- -D warnings
)

lint() {
    need "${to_build[@]}" "${to_check[@]}"
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
    cargo fmt --all --check
    shellcheck --external-sources x .ci/run .ci/no-compiler
    from_conda lint actionlint
    "$tools/lint/bin/actionlint" .github/workflows/*.yml
    from_conda python-lint ruff=0.16 mypy=2.3
    "$tools/python-lint/bin/ruff" format --no-cache --check --line-length 120 content tests
    "$tools/python-lint/bin/ruff" check --no-cache content tests
    "$tools/python-lint/bin/mypy" --cache-dir "$target/mypy" --ignore-missing-imports --disallow-untyped-defs content/*/art/*.py
    need_node_modules engine/web
    npm run --prefix engine/web --silent check
    need_node_modules engine/tools/lsp/editors/vscode
    npm run --prefix engine/tools/lsp/editors/vscode --silent check
    cargo clippy --locked --workspace --all-targets -- -D warnings
    # As `./x play` builds it.
    cargo clippy --locked --workspace --no-default-features -- -D warnings
    check_target wasm32-unknown-unknown -p lindwurm-web-export -p lindwurm-playground
    check_target x86_64-pc-windows-msvc -p lindwurm -p lindwurm-desktop
    check_target aarch64-apple-darwin -p lindwurm -p lindwurm-desktop
}

run_tests() {
    need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}" "${to_test[@]}"
    lint
    if [[ ${1:-} != --all ]]; then
        exec cargo test --locked --workspace "$@"
    fi
    need "${to_play_exports[@]}"
    players linux windows
    playground
    cargo test --locked --workspace -- --include-ignored
    LINDWURM=$target/debug/lindwurm PLAYGROUND=$target/playground npm test --prefix engine/web
}

bench() {
    need "${to_build[@]}" "${to_draw[@]}" "${for_a_window[@]}" "${to_test[@]}" "${to_compare[@]}"
    cargo build --locked --release
    local name names=("$@")
    (($#)) || mapfile -t names < <(basename -s .py tests/bench/*.py && echo web)
    for name in "${names[@]}"; do
        echo "== $name"
        if [[ $name == web ]]; then
            need "chromium:command -v chromium"
            playground
            LINDWURM=$target/release/lindwurm PLAYGROUND=$target/playground npm run --prefix engine/web --silent bench
        else
            python3 -B "tests/bench/$name.py" "$target/release/lindwurm"
        fi
    done
}

own_system() {
    case $(uname) in
        Linux) echo linux ;;
        Darwin) echo macos ;;
        *) echo windows ;;
    esac
}

# Writes the licences of all that a crate has in it on a target: `list_licences CRATE_FOLDER TRIPLE FILE`.
list_licences() {
    [[ -z $(find Cargo.lock .ci/licences -newer "$3" 2>&1) ]] && return
    need_cargo_about
    cargo fetch --locked
    mkdir -p "$(dirname "$3")"
    "$tools/bin/cargo-about" generate --frozen --fail --config .ci/licences/about.toml --manifest-path "$1/Cargo.toml" \
        --target "$2" --output-file "$3" .ci/licences/about.hbs
}

# Builds a program for a desktop system, and copies it: `build_program SYSTEM CRATE_FOLDER PROGRAM FOLDER`.
build_program() (
    local triple ending='' flags=() linking=()
    case $1:$(own_system) in
        linux:linux)
            triple=x86_64-unknown-linux-gnu
            need "${to_build[@]}"
            use_old_linux
            # Before the system's folder, which pkg-config names for ALSA.
            linking=("-Lnative=$old_linux/usr/lib64")
            ;;
        macos:macos)
            triple=aarch64-apple-darwin
            use_rust_for $triple
            ;;
        windows:windows) triple=x86_64-pc-windows-msvc ending=.exe ;;
        windows:linux)
            triple=x86_64-pc-windows-gnu ending=.exe
            need "${to_build[@]}" "gcc-mingw-w64-x86-64:command -v x86_64-w64-mingw32-gcc"
            use_rust_for $triple
            if ! rust_has $triple; then
                export RUSTC_BOOTSTRAP=1
                flags=("-Zbuild-std=std,panic_unwind")
            fi
            ;;
        *)
            echo "A $1 program cannot be built on this system. A release archive has all the players." >&2
            exit 2
            ;;
    esac
    export LINDWURM_LICENCES=$target/licences/$3-$triple.txt
    list_licences "$2" $triple "$LINDWURM_LICENCES"
    cargo rustc --locked --release --target $triple --manifest-path "$2/Cargo.toml" --bin "$3" \
        ${flags[@]+"${flags[@]}"} -- ${linking[@]+"${linking[@]}"}
    mkdir -p "$4"
    cp "${CARGO_TARGET_DIR:-$target}/$triple/release/$3$ending" "$4"
)

# Builds a crate for the web, and leaves its wasm and JavaScript in `$target/bindings/CRATE`: `build_wasm CRATE FOLDER`.
build_wasm() (
    need "${to_build[@]}"
    need_wasm_bindgen
    need_node_modules engine/web
    from_conda binaryen binaryen=121
    use_rust_for wasm32-unknown-unknown
    # Together, or each would have its own build of every library.
    cargo build --locked --profile web --target wasm32-unknown-unknown -p lindwurm-web-export -p lindwurm-playground
    local built=${CARGO_TARGET_DIR:-$target}/wasm32-unknown-unknown/web/${1//-/_}.wasm out=$target/bindings/$1
    list_licences "$2" wasm32-unknown-unknown "$out/licences.txt"
    [[ ! $out/package.json -nt $built ]] || return 0
    "$tools/bin/wasm-bindgen" --target web --no-typescript --out-name engine --out-dir "$out" "$built"
    # These are what Rust uses. With more, it would write what browsers cannot read.
    local features=(--enable-{bulk-memory,multivalue,mutable-globals,nontrapping-float-to-int,reference-types,sign-ext,simd})
    "$tools/binaryen/bin/wasm-opt" -Os "${features[@]}" "$out/engine_bg.wasm" -o "$out/engine_bg.wasm"
    echo '{ "type": "module" }' >"$out/package.json"
)

players() {
    local system systems=("$@")
    (($#)) || systems=("$(own_system)")
    (($#)) || [[ $(own_system) != linux ]] || systems=(linux windows web)
    for system in "${systems[@]}"; do
        if [[ $system == web ]]; then
            build_wasm lindwurm-web-export engine/web/export
            npm run --prefix engine/web --silent build player "$target/bindings/lindwurm-web-export" "$target/players/web"
        else
            build_program "$system" engine/desktop player "$target/players/$system"
        fi
    done
    echo "The players are in $target/players" >&2
}

playground() {
    players web
    build_wasm lindwurm-playground engine/web/playground
    from_conda mdbook mdbook=0.5
    npm run --prefix engine/web --silent build playground "$target/bindings/lindwurm-playground" "$target/playground" \
        "$target/players/web" "$tools/mdbook/bin/mdbook"
    echo "The site is in $target/playground; \`python3 -m http.server\` in that folder serves it" >&2
}

# The archive also gets the players that other machines have built into the same folder.
dist() {
    players "$@"
    local name
    name=lindwurm-$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(own_system)
    rm -rf "$target/dist/$name"
    build_program "$(own_system)" . lindwurm "$target/dist/$name"
    cp "$target"/licences/lindwurm-*.txt "$target/dist/$name/licences.txt"
    cp -R "$target/players" content docs README.md LICENSE "$target/dist/$name"
    (cd "$target/dist" && tar -czf "$name.tar.gz" "$name")
    echo "The release is $target/dist/$name.tar.gz" >&2
}

command -v cargo >/dev/null || { echo "Install Rust first: https://rustup.rs" >&2; exit 2; }
case ${1:-} in
    play) play "${@:2}" ;;
    test) run_tests "${@:2}" ;;
    bench) bench "${@:2}" ;;
    lint) lint ;;
    players) players "${@:2}" ;;
    playground) playground ;;
    dist) dist "${@:2}" ;;
    *)
        echo "usage: ./x play [GAME] [FLAGS] | test [FILTER | --all] | lint | bench [NAME…]" >&2
        echo "       ./x players [SYSTEM…] | dist [SYSTEM…] | playground" >&2
        exit 2
        ;;
esac
