# The workflow, for developers and CI alike. build and run need only Go.

GOLANGCI_LINT_VERSION := v2.16.0
GOVULNCHECK_VERSION := v1.11.0

# One setting for the build, the linters and the programs that tests build, so
# that they share compiled packages. Only the race detector needs cgo.
export CGO_ENABLED := 0
# Otherwise each subprocess of a race-enabled test lingers for a second.
export GORACE := atexit_sleep_ms=0

PANEL := gateway/panel
NPM := npm --prefix $(PANEL)
NODE_MODULES := $(PANEL)/node_modules/.package-lock.json
# Named after the Go release too: it cannot read code newer than its compiler.
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)-$(shell go env GOVERSION)
HAVE_CC = $(shell command -v $(firstword $(shell go env CC)))

.PHONY: build run install dist fixture test test-go test-panel test-agents bench chromium \
	lint lint-go lint-panel fmt panel check-panel cross audit torture warm

build:
	go build -o turnlog ./cmd/turnlog

run: build
	./turnlog serve

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
RELEASE_FLAGS = -trimpath -buildvcs=false -ldflags '-s -w -X main.stamp=$(VERSION)'
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

install:
	go install $(RELEASE_FLAGS) ./cmd/turnlog

# git writes both kinds of archive, so neither zip nor GNU tar is needed.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; format=tar.gz; [ $$os != windows ] || format=zip; \
		git init -q dist/stage; \
		GOOS=$$os GOARCH=$$arch go build $(RELEASE_FLAGS) -o dist/stage/ ./cmd/turnlog; \
		cp -R docs $(wildcard *.md LICENSE) dist/stage/; \
		(cd dist/stage && git add -f . && git archive -o "../turnlog_$(VERSION)_$${os}_$$arch.$$format" $$(git write-tree)); \
		rm -rf dist/stage; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) turnlog_* > checksums.txt

fixture:
	go build -o bin/fixture ./cmd/fixture

test: test-go test-panel

# -race also checks each unsafe pointer, and translated SQLite has no other kind.
RACE := -race -gcflags='modernc.org/...=-d=checkptr=0'
# The linter vets.
GO_TEST = $(if $(HAVE_CC),CGO_ENABLED=1 go test $(RACE),go test) -vet=off

# The ACP schema and a real ACP client come from the panel's packages.
test-go: $(NODE_MODULES)
	$(GO_TEST) ./...

# Compiles what most tests share, and runs none.
warm:
	$(GO_TEST) -run '^$$' ./cmd/turnlog

test-panel: $(NODE_MODULES) build fixture chromium
	$(NPM) test
	TURNLOG_BIN="$(CURDIR)/turnlog" TURNLOG_FIXTURE="$(CURDIR)/bin/fixture" $(NPM) run e2e

test-agents: $(NODE_MODULES)
	go test -tags agents -run TestRealAgents -count=1 -v -timeout 90m ./cmd/turnlog/...

# BENCH takes the flags of cmd/bench, as in BENCH='-run history -scale 0.1'.
bench: $(NODE_MODULES) build fixture chromium
	go build -o bin/bench ./cmd/bench
	bin/bench $(BENCH)

# About 25 minutes. For a part of it: make torture TORTURE='-rounds 50 crash disk'
torture: build
	go run ./cmd/torture -turnlog ./turnlog $(TORTURE)

chromium:
	@command -v chromium >/dev/null && exit; \
	[ "$$(id -u)" = 0 ] || sudo="sudo -n"; \
	command -v apt-get >/dev/null && $$sudo apt-get update -qq && \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null || { \
		echo "The panel's tests need chromium on PATH, and it could not be installed." >&2; \
		echo "Install it (Debian: sudo apt-get install chromium), or run make test-go." >&2; \
		exit 1; }

lint: lint-go lint-panel

lint-go: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run

lint-panel: $(NODE_MODULES)
	$(NPM) run lint
	$(NPM) run typecheck

fmt: $(GOLANGCI_LINT) $(NODE_MODULES)
	$(GOLANGCI_LINT) fmt
	$(NPM) run fmt

panel: $(NODE_MODULES)
	$(NPM) run build

check-panel: panel
	@changed=$$(git status --porcelain -- $(PANEL)/dist) && [ -z "$$changed" ] || { \
		echo "$$changed" >&2; \
		echo "The committed panel build is stale. It has just been rebuilt: commit $(PANEL)/dist." >&2; \
		exit 1; }

# Nothing built here is run, so optimising SQLite twice more would be wasted.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'
cross:
	GOOS=darwin GOARCH=arm64 go build $(UNOPTIMISED) ./...
	GOOS=windows GOARCH=amd64 go build $(UNOPTIMISED) ./...

audit:
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION) ./...
	$(NPM) audit

$(NODE_MODULES): $(PANEL)/package.json $(PANEL)/package-lock.json
	$(NPM) ci --no-audit --no-fund

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@
