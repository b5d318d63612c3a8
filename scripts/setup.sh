# shellcheck shell=bash
# Sourced by the other scripts. Each need_* function installs what is missing, and says so.
# Tools and build output live in a cache outside the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
CACHE=${BACKSTEP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/backstep}
mkdir -p "$CACHE"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
PATH=$CACHE/tools/bin:$PATH:$CACHE/programs/bin:$CACHE/nginx/usr/sbin
for tool in node shellcheck wasm-bindgen wasm-opt; do PATH=$CACHE/$tool/bin:$PATH; done
CONDA=$(command -v micromamba || command -v mamba || command -v conda || true)
# The Rust that conda installs, and the newest whose lints the code is known to pass.
PINNED_RUST=1.96.0

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

conda_install() { # FOLDER PACKAGE...
  local prefix=$CACHE/$1 verb=create
  shift
  [ -d "$prefix/conda-meta" ] && verb=install
  say "Installing $* from conda-forge into $prefix"
  "$CONDA" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  hash -r
}

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_prepare() { # PACKAGE...
  have apt-get || die "please install $*, then run this again"
  say "Installing $* with apt-get"
  [ -n "${apt_is_updated:-}" ] || as_root apt-get update -qq >&2
  apt_is_updated=yes
}

apt_install() { # PACKAGE...
  apt_prepare "$@"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "$@" >&2
}

need_program() { # COMMAND CONDA_PACKAGE DEBIAN_PACKAGE
  have "$1" && return
  if [ -n "$CONDA" ]; then conda_install programs "$2"; else apt_install "$3"; fi
}

# Unpacks a program of scripts/downloads.txt into a folder of its own.
download() { # COMMAND VERSION
  local checksum address archive=$CACHE/$1.tar.gz folder=$CACHE/$1
  read -r _ _ checksum address < <(grep -E "^$1 +$(uname -s)-$(uname -m) .*$2" scripts/downloads.txt) ||
    die "scripts/downloads.txt has no $1 $2 for this machine; put that version on PATH, or install micromamba"
  have curl || apt_install curl ca-certificates
  say "Downloading $1 $2 into $folder"
  curl --fail --silent --show-error --location --retry 2 --output "$archive" "$address" ||
    die "cannot download $address; put $1 $2 on PATH, or install micromamba"
  [[ $(if have sha256sum; then sha256sum; else shasum -a 256; fi <"$archive") = "$checksum "* ]] ||
    die "$address does not have the checksum in scripts/downloads.txt"
  rm -rf "$folder"
  mkdir "$folder"
  tar -xzf "$archive" -C "$folder" --strip-components 1
  rm "$archive"
  [ -d "$folder/bin" ] || ln -s . "$folder/bin"
  hash -r
}

has_version() { "$1" --version 2>/dev/null | grep -wF "$2" >/dev/null; }

install_tool() { # COMMAND VERSION CONDA_PACKAGE
  if [ -n "$CONDA" ]; then conda_install "$1" "$3=$2"; else download "$1" "$2"; fi
}

need_tool() { has_version "$1" "$2" || install_tool "$@"; }

# 1.95.0 gives 95.
minor() { cut -d . -f 2 <<<"$1"; }

# Rust, and the project's crates.
need_rust() {
  # This way needs no downloads from rustup.
  if [ -n "$CONDA" ] && [ ! -x "$CACHE/tools/bin/cargo" ]; then
    conda_install tools "rust=$PINNED_RUST" "rust-std-wasm32-unknown-unknown=$PINNED_RUST"
  fi
  have rustc || die "please install rustup (https://rustup.rs) or micromamba, then run this again"
  local least found
  least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  found=$(rustc --version 2>/dev/null) || found=
  if [ -z "$found" ] || [ "$(minor "$found")" -lt "$(minor "$least")" ]; then
    die "Backstep needs Rust $least or later, and found ${found:-none}. In $PWD, run:
    rustup toolchain install $least && rustup override set $least"
  fi
  have cc || apt_install build-essential
  cargo fetch --locked --quiet
}

with_rustup() {
  say "rustup $*"
  rustup "$@" >&2 || die "that needs a rustup that can download; or install micromamba, then run this again"
}

need_rust_linters() {
  if [ "$(minor "$(rustc --version)")" -gt "$(minor $PINNED_RUST)" ]; then
    with_rustup toolchain install $PINNED_RUST --profile minimal --no-self-update
    export RUSTUP_TOOLCHAIN=$PINNED_RUST
  fi
  { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1 || with_rustup component add clippy rustfmt
}

need_wasm_target() {
  local target=wasm32-unknown-unknown
  [ -d "$(rustc --print target-libdir --target $target)" ] || with_rustup target add $target
}

need_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  if has_version wasm-bindgen "$version"; then return; fi
  if [ -z "$CONDA" ]; then
    download wasm-bindgen "$version"
    return
  fi
  say "Building wasm-bindgen $version, which conda-forge lacks"
  # In a folder of its own, it waits for no other build.
  cargo install --path scripts/wasm-bindgen --locked --debug --force --root "$CACHE/wasm-bindgen" --target-dir "$CACHE/tool-builds"
}

# On Linux, WGSL runs on lavapipe unless BACKSTEP_ADAPTER=system. Elsewhere the system has an adapter.
need_adapter() {
  if [ "$(uname)" != Linux ] || [ "${BACKSTEP_ADAPTER:-}" = system ]; then return; fi
  local drivers=/usr/share/vulkan/icd.d
  if [ -n "$CONDA" ]; then
    [ -e "$CACHE/lavapipe/lib/libvulkan.so.1" ] || conda_install lavapipe mesa-lavapipe libvulkan-loader
    # Only the loader goes on the library path, so that other programs keep their own libraries.
    mkdir -p "$CACHE/vulkan"
    ln -sf "$CACHE/lavapipe/lib/libvulkan.so.1" "$CACHE/vulkan/"
    export LD_LIBRARY_PATH=$CACHE/vulkan${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    drivers=$CACHE/lavapipe/share/vulkan/icd.d
  else
    compgen -G "$drivers/lvp_icd*.json" >/dev/null || apt_install mesa-vulkan-drivers libvulkan1
  fi
  VK_ICD_FILENAMES=$(compgen -G "$drivers/lvp_icd*.json" | head -n 1)
  export VK_ICD_FILENAMES
  export MESA_SHADER_CACHE_DIR=$CACHE/shaders
}

need_browser() {
  need_node_packages .
  if ! node --input-type module --eval '(await import("./tests/browser/harness.mjs")).findChromium()' 2>/dev/null; then
    have apt-get || die "please install Google Chrome, or put the path of a Chromium in CHROMIUM"
    # Not every distribution has the headless shell, which is smaller and quicker.
    apt_install --no-install-recommends chromium-headless-shell || apt_install chromium
  fi
}

# Firefox, WebKitGTK and nginx. Their tests run on Linux alone.
need_other_browsers() {
  [ "$(uname)" = Linux ] || return 0
  local missing=()
  have firefox-esr || have firefox || missing+=(firefox-esr)
  have WebKitWebDriver || missing+=(webkit2gtk-driver)
  compgen -G "/usr/share/vulkan/icd.d/lvp_icd*.json" >/dev/null || missing+=(mesa-vulkan-drivers)
  have Xvfb || missing+=(xvfb)
  [ ${#missing[@]} = 0 ] || apt_install --no-install-recommends "${missing[@]}"
  have nginx && return
  # Only unpacked, since installing it would start a public server.
  apt_prepare nginx
  mkdir -p "$CACHE/nginx"
  (cd "$CACHE/nginx" && apt-get download -qq nginx nginx-common && for package in *.deb; do dpkg -x "$package" .; done) >&2
}

need_node_packages() { # FOLDER
  # ESLint needs 20.19, which Debian 12 and Ubuntu 24.04 lack.
  { have npm && node --eval 'process.exit(process.version.localeCompare("v20.19", "en", { numeric: true }) < 0 ? 1 : 0)'; } ||
    install_tool node 22 nodejs
  if [ ! "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ]; then
    say "Installing the packages in $1/package.json"
    (cd "$1" && npm ci --no-audit --no-fund --loglevel error) >&2
  fi
}

need_python_packages() { # NAME REQUIREMENTS_FILE; puts that environment first on PATH
  need_program python3 python python3
  local folder=$CACHE/python-$1
  if ! cmp -s "$2" "$folder/requirements.txt"; then
    say "Installing the packages in $2 into $folder"
    python3 -m venv "$folder" || { apt_install python3-venv && python3 -m venv "$folder"; }
    "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" >&2
    cp "$2" "$folder/requirements.txt"
  fi
  PATH=$folder/bin:$PATH
}
