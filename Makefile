VERSION ?= $(shell git describe --tags --always --dirty)
COMMIT ?= $(shell git describe --always --dirty --abbrev=12 --exclude='*')
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
DIR ?= examples/operator
BENCH ?= Fill Warm Editor Cold
MODULES = $(dir $(shell git ls-files '*go.mod' ':!:*testdata/*'))

.PHONY: build install demo test race integration e2e differential lint fuzz bench bench-growth golangci-lint dist clean

build:
	go build -ldflags='-X main.commit=$(COMMIT)' -o bin/ ./cmd/ctrlvet

install:
	go install -ldflags='-X main.commit=$(COMMIT)' ./cmd/ctrlvet

# Exit code 1 means findings, which the example has on purpose.
demo: build
	bin/ctrlvet -C examples/operator; test $$? -eq 1
	bin/ctrlvet -C examples/operator -diff; test $$? -eq 1

# Needs only Go.
test:
	go test -timeout=30m ./...

# Watches the parts that run concurrently. Needs a C compiler.
race:
	go test -race ./internal/check ./internal/lsp ./internal/workspace ./cmd/ctrlvet/internal/output
	go test -race ./analyzers -run=TestRulesInParallel
	go test -race ./cmd/ctrlvet -run=TestParallelRunsShareACache

# Runs the real go vet, golangci-lint, pre-commit and Neovim. Needs git, pre-commit, nvim 0.11 or later and a C compiler.
integration: build golangci-lint
	go -C integration test -count=1 -timeout=45m ./...

e2e:
	$(MAKE) -C e2e

# Runs generated programs before and after their fixes. Needs only Go.
differential:
	$(MAKE) -C e2e differential

lint: golangci-lint
	@unformatted=$$(git ls-files -z '*.go' ':!:*testdata/*' | xargs -0 gofmt -l) && test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go -C integration test -count=1 -run=TestActionPassesActionlint .
	set -e; for module in $(MODULES); do (cd $$module; echo $$module; go mod tidy -diff; go vet ./...; "$(CURDIR)/bin/golangci-lint" run --config "$(CURDIR)/.golangci.yml"); done

fuzz:
	go test ./internal/load -run='^$$' -fuzz=Outline -fuzztime=1m -fuzzminimizetime=100x
	go test ./internal/engine/errflow -run='^$$' -fuzz=FormatVerbs -fuzztime=20s

# BENCH selects some: Fill, Warm, Editor or Cold. RELEASE names an earlier binary to compare with.
bench: build
	GOBIN="$(CURDIR)/bin" go install honnef.co/go/tools/cmd/staticcheck@$$(go list -m -f '{{.Version}}' honnef.co/go/tools)
	set -e; for name in $(BENCH); do \
		go test ./internal/bench -v -run='^$$' -bench="$$name" -benchtime=$$([ $$name = Cold ] && echo 1x || echo 5x) -timeout=0 -dir="$$(cd "$(DIR)" && pwd)" -release="$(RELEASE)"; \
	done

bench-growth: build
	go test ./internal/bench -run='^$$' -bench=Growth -benchtime=3x -timeout=0
	go test ./internal/bench -run='^$$' -bench=ManyEdits -benchtime=1x -timeout=0

golangci-lint:
	go -C plugin/golangci-lint build -o "$(CURDIR)/bin/" .

dist:
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=ctrlvet_$(VERSION)_$${os}_$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags='-s -w -X main.release=$(VERSION) -X main.commit=$(COMMIT)' -o "$(DIST)/$$name/" ./cmd/ctrlvet; \
		cp LICENSE "$(DIST)/$$name/"; \
		tar -C "$(DIST)" -czf "$(DIST)/$$name.tar.gz" $$name; \
		rm -r "$(DIST)/$$name"; \
	done

clean:
	rm -rf bin dist
