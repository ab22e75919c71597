name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # Ubuntu's own Chromium is a snap.
      ZONED_TEST_CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
        with:
          # `cargo install --git` cannot fetch from a shallow clone.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # The scripts download packages, but refresh the lists only when they run as root.
      - run: sudo apt-get update
      # Ubuntu has no package of this version.
      - name: Install Godot
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download 4.6-stable --repo godotengine/godot --pattern 'Godot_v4.6-stable_linux.x86_64.zip' --dir "$RUNNER_TEMP"
          unzip -q "$RUNNER_TEMP"/Godot_*.zip -d "$RUNNER_TEMP"
          echo "ZONED_TEST_GODOT=$RUNNER_TEMP/Godot_v4.6-stable_linux.x86_64" >>"$GITHUB_ENV"
      - run: .ci/run
