name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            wheel: --zig --compatibility manylinux2014
          - os: macos-latest
          - os: windows-latest
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - run: pip install 'lit>=23,<24' psutil 'maturin[zig]>=1,<2'
      - run: cargo test --locked
      - name: Run the suites whose tools this system has
        run: cargo run --release --locked -- lit-tests --succinct
      - run: maturin build --release --locked --out packages ${{ matrix.wheel }}
      - name: Try the wheel
        run: pip install packages/*.whl && python -m remarklit lit-tests/filecheck --succinct
      - uses: actions/upload-artifact@v4
        with:
          name: remarklit-${{ matrix.os }}
          path: packages
