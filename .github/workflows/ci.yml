name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: swift:6.3-bookworm
      # Chromium needs more shared memory than a container has, and the tests leave orphans to reap.
      options: --shm-size 1g --init
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
