COMMIT := $(shell git rev-parse --short=12 HEAD 2>/dev/null)
LDFLAGS := -X github.com/mpibench/mpibench/internal/base/version.commit=$(COMMIT)

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF ?= go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

.PHONY: build run test lint cross apidiff clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/mpibench ./cmd/mpibench

run: build
	bin/mpibench run

# One package at a time: ranks that poll need the CPUs to themselves. Results are never cached,
# since Go cannot see that e2e depends on the binary.
test:
	go test -p 1 -count 1 -timeout 30m ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...

# The static build, and the commands that only read results, must compile for other systems.
# The tests build for Windows. Nothing is kept, so nothing is optimised.
cross:
	for target in linux/arm64 darwin/arm64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -gcflags 'all=-N -l -dwarf=false' -o /dev/null ./cmd/mpibench || exit; \
	done

# A program written against the first release must still compile. Each file in .ci/api-v1 holds one package's API
# as of commit 367d92a, where "GOFLAGS=-trimpath apidiff -w NAME.export ./NAME" wrote it.
apidiff:
	for old in .ci/api-v1/*.export; do \
		broken=$$($(APIDIFF) -incompatible $$old ./$$(basename $$old .export)) || exit; \
		[ -z "$$broken" ] || { printf '%s\n%s\n' $$old "$$broken"; exit 1; }; \
	done

clean:
	rm -rf bin dist

include packaging/packaging.mk $(wildcard bench/*.mk)
