# Run it with make dist or make release.
version: 2
project_name: kicdump
env: [CGO_ENABLED=0]

before:
  hooks:
    - go test -trimpath ./cmd/kicdump -run TestManPagesAndCompletions -count=1 -packaged-files=../../bin/packaged

builds:
  - main: ./cmd/kicdump
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/kicdump/kicdump/dump/internal/bundle.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # make dist PLATFORMS=... replaces this line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

archives:
  - name_template: kicdump_v{{ .Version }}_{{ .Os }}_{{ .Arch }}
    files:
      - LICENSE
      - README.md
      - {src: bin/packaged/man/*, dst: man, strip_parent: true}
      - {src: bin/packaged/completions/*, dst: completions, strip_parent: true}
      - {src: docs/schemas/*, dst: schemas, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    file_name_template: kicdump_v{{ .Version }}_{{ .Os }}_{{ .Arch }}
    description: &description Explain and check the config that Kong Ingress Controller makes
    homepage: &homepage https://github.com/kicdump/kicdump
    maintainer: The kicdump authors
    license: Apache-2.0
    section: utils
    contents:
      - {src: kicdump, dst: /usr/bin/kubectl-kicdump, type: symlink}
      - {src: LICENSE, dst: /usr/share/doc/kicdump/copyright}
      - {src: bin/packaged/man/*, dst: /usr/share/man/man1/}
      - {src: bin/packaged/completions/kicdump.bash, dst: /usr/share/bash-completion/completions/kicdump}
      - {src: bin/packaged/completions/kicdump.fish, dst: /usr/share/fish/vendor_completions.d/kicdump.fish}
      - {src: bin/packaged/completions/kicdump.zsh, dst: /usr/share/zsh/vendor-completions/_kicdump, packager: deb}
      - {src: bin/packaged/completions/kicdump.zsh, dst: /usr/share/zsh/site-functions/_kicdump, packager: rpm}
      - {src: docs/schemas/*, dst: /usr/share/kicdump/schemas/}

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt

# With no key, the signature names the workflow that made it.
signs:
  - artifacts: checksum
    cmd: cosign
    signature: ${artifact}.sigstore.json
    args: [sign-blob, --yes, "--bundle=${signature}", "${artifact}"]

homebrew_casks:
  - description: *description
    homepage: *homepage
    manpages: [man/kicdump.1]
    completions: {bash: completions/kicdump.bash, fish: completions/kicdump.fish, zsh: completions/kicdump.zsh}
    skip_upload: &unless-tap '{{ if index .Env "TAP_TOKEN" }}auto{{ else }}true{{ end }}'
    repository: &tap {owner: kicdump, name: homebrew-tap, token: "{{ .Env.TAP_TOKEN }}"}
    hooks:
      post:
        # The binary is not notarized, so macOS would refuse to start it.
        install: |
          system_command "/usr/bin/xattr", args: ["-dr", "com.apple.quarantine", staged_path] if OS.mac?

krews:
  - short_description: Explain and check the config of Kong's controller
    description: *description
    homepage: *homepage
    skip_upload: *unless-tap
    repository: *tap

changelog:
  disable: true

release:
  github: {owner: kicdump, name: kicdump}
  prerelease: auto
  header: See [the changelog](https://github.com/kicdump/kicdump/blob/{{ .Tag }}/CHANGELOG.md).
