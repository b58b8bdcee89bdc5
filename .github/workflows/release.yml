name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  players:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux }
          - { runner: ubuntu-24.04, system: web }
          - { runner: windows-2022, system: windows }
          - { runner: macos-15, system: macos }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: ./x players ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: player-${{ matrix.system }}
          path: target/players

  archives:
    needs: players
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux }
          - { runner: windows-2022, system: windows }
          - { runner: macos-15, system: macos }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: player-*
          path: target/players
          merge-multiple: true
      - run: rustup update stable --no-self-update
      - run: ./x dist ${{ matrix.system }}
      - name: Export the starter with the archive's own program, and play it
        run: |
          cd target/dist/lindwurm-*/
          ./lindwurm export content/starter --target web --output ../site
          game=../game${{ matrix.system == 'windows' && '.exe' || '' }}
          ./lindwurm export content/starter --output "$game"
          test "$("$game" --headless --ticks 60 --print game.tick_count)" = 60
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.system }}
          path: target/dist/*.tar.gz

  playground:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: ./x playground
      - run: tar -czf lindwurm-playground.tar.gz -C target playground
      - uses: actions/upload-artifact@v4
        with:
          name: release-playground
          path: lindwurm-playground.tar.gz

  draft:
    if: github.ref_type == 'tag'
    needs: [archives, playground]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
