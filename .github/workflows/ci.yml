name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", targets: lint test }
          - { os: ubuntu-latest, python: "3.11", targets: oldest }
          - { os: ubuntu-latest, python: "3.15", targets: test }
          - { os: ubuntu-latest, python: "3.13", targets: test-slow }
          - { os: macos-latest, python: "3.13", targets: test }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: matrix.targets == 'test-slow'
        run: docker pull python:3.13-slim && docker pull redis:8
      - run: make ${{ matrix.targets }}
