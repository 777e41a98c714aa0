# What .ci/run and .ci/long share.

tools=$PWD/.venv-test/bin
PATH=$PATH:$tools # for uv

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

install_system_packages() {
    step "System packages"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
