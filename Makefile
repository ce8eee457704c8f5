VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/kicdump/kicdump/dump/internal/bundle.version=$(VERSION)'
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# The module of the end-to-end and browser tests, and of the tools.
E2E = cmd/kicdump/e2e
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/env/bin:$(PATH)

.PHONY: build test lint api e2e tools bench docs schemas enterprise-schemas dist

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
	.ci/install git gh actionlint shellcheck pre-commit helm kustomize
	go test -C $(E2E) -count=1 -timeout 30m ./...

# bin/record writes a test case with a real controller, and bin/measure takes the figures of docs/performance.md.
tools:
	.ci/install etcd kube-apiserver kubectl
	go build -C $(E2E) -o $(CURDIR)/bin/ ./record ./measure

bench:
	go test -run '^$$' -bench . -benchmem ./...

# The reference pages that are drawn from the code.
docs:
	go test ./dump ./filters/internal/versions -run TestReferencePages -update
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

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=kicdump_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/ ./cmd/kicdump; \
		cp LICENSE README.md dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt
