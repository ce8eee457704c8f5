name: CI
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "0 5 * * 1" # A vulnerability may be found in code that has not changed.
  workflow_call:
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true, cache-dependency-path: "**/go.sum"}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - name: Let Chromium and bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  vulnerabilities:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true}
      - run: make vuln

  dockerfile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: docker build --tag kicdump .
      - name: Run it as the Job does
        run: |
          test "$(docker inspect --format '{{.Config.User}}' kicdump)" = 65532:65532
          docker run --rm --read-only --cap-drop ALL --network none --volume "$PWD/testdata/example:/in:ro" \
            kicdump dump -f /in/manifests -o - | tar -tz | grep findings.json
