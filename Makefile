VERSION ?= $(shell git describe --tags --match 'v*.*.*' --dirty 2>/dev/null || echo v0.0.0-$$(git rev-parse --short HEAD 2>/dev/null || echo devel))
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/kicdump/kicdump/dump/internal/bundle.version=$(VERSION)'
# The module of the end-to-end and browser tests, and of the tools.
E2E = cmd/kicdump/e2e
BROWSER_TESTS = Report|Page|Phone
CA_ROOTS ?= $(firstword $(wildcard /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem))
IMAGE = go run -C $(E2E) ./image $(CURDIR)/dist $(CA_ROOTS)
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/env/bin:$(PATH)
# golangci-lint caches findings by content but with absolute paths, so a shared cache reports another checkout's.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache$(CURDIR)

.PHONY: build test lint api e2e e2e-browser e2e-rest tools bench docs schemas enterprise-schemas dist release vuln

build:
	$(BUILD) -o bin/kicdump ./cmd/kicdump

test:
	go test -timeout 60m $(TESTFLAGS) ./...

lint:
	.ci/install golangci-lint typescript
	.tools/node_modules/.bin/tsc --project dump/internal/report/page
	set -e; for module in . $(E2E); do (cd $$module; go mod tidy -diff; go vet ./...; golangci-lint run); done

# Type-checks the programs and the Go names that the last release's manual shows.
api:
	go vet ./testdata/release/programs/*

e2e:
	.ci/install etcd kube-apiserver kubectl age rclone chromium axe-core
	.ci/install git gh actionlint shellcheck pre-commit helm kustomize goreleaser syft bwrap
	go mod download
	$(MAKE) --no-print-directory -j2 e2e-browser e2e-rest

# The browser's tests keep a core busy while the cluster's wait.
e2e-browser:
	go test -C $(E2E) -count=1 -timeout 30m -run '$(BROWSER_TESTS)' .
e2e-rest:
	go test -C $(E2E) -count=1 -timeout 30m -skip '$(BROWSER_TESTS)' ./...

# bin/record writes a test case with a real controller, and bin/measure takes the figures of docs/performance.md.
tools:
	.ci/install etcd kube-apiserver kubectl
	go build -C $(E2E) -o $(CURDIR)/bin/ ./record ./measure

bench:
	go test -run '^$$' -bench . -benchmem ./...

# The reference pages and JSON Schemas that are drawn from the code.
docs:
	go test ./dump ./dump/internal/follow ./filters/internal/versions ./cmd/kicdump/internal/flags -run TestReferencePages -update
	go test ./dump/internal/report -run TestTheScriptsTypes -update
	go test ./redact/internal/allow -run TestProse -update

# FROM is a checkout of github.com/Kong/developer.konghq.com.
enterprise-schemas:
	go run ./pipeline/kong/internal/published $(FROM) > pipeline/kong/enterprise.new
	mv pipeline/kong/enterprise.new pipeline/kong/enterprise.txt

# FROM is a folder of the Admin API's replies: plugins/NAME.json and entities/NAME.json.
schemas:
	go run ./pipeline/kong/internal/gen $(FROM) > pipeline/kong/schemas.new
	mv pipeline/kong/schemas.new pipeline/kong/schemas.txt

# Everything that a release has, in dist/, unsigned and unpublished. PLATFORMS=linux_amd64,... narrows it.
dist:
	.ci/install goreleaser syft
	sed '$(if $(PLATFORMS),s/targets: .*/targets: [$(subst /,_,$(PLATFORMS))]/)' .goreleaser.yaml | \
		VERSION=$(VERSION) goreleaser release --config - --clean --snapshot --skip sign
	$(IMAGE)

# The release workflow runs this on a tag. It publishes all but the image, which the workflow then pushes.
release:
	.ci/install goreleaser syft cosign crane
	goreleaser release --clean
	$(IMAGE)

vuln:
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...
