name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-rc.[0-9]+"]
permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    env:
      IMAGE: ghcr.io/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true, cache: false} # Another run may have written the cache.
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - run: make release
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TAP_TOKEN: ${{ secrets.TAP_TOKEN }}
      - id: image
        name: Push and sign the image
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          PATH=$PWD/.tools/env/bin:$PATH
          crane auth login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          pushed=$(crane push dist/image "$IMAGE:$GITHUB_REF_NAME")
          cosign sign --yes "$pushed"
          [[ $GITHUB_REF_NAME == *-* ]] || crane tag "$pushed" latest
          echo "digest=${pushed#*@}" >>"$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@v2
        with: {subject-checksums: dist/checksums.txt}
      - uses: actions/attest-build-provenance@v2
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
