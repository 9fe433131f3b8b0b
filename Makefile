COMMIT := $(shell git rev-parse --short=12 HEAD 2>/dev/null)
LDFLAGS := -X github.com/mpibench/mpibench/internal/base/version.commit=$(COMMIT)

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF ?= go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

.PHONY: build run test test-e2e test-rest lint cross apidiff clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/mpibench ./cmd/mpibench

run: build
	bin/mpibench run

# The tests run in two lanes, each a package at a time, since more would starve the ranks that poll. The second lane
# has the end-to-end tests that boot guests. Results are never cached, since Go cannot see that they depend on the binary.
GO_TEST = go test -p 1 -count 1 -timeout 30m
IN_GUESTS = 'Guest|SoftRoCE|RDMAWire|RunsRDMA'

test:
	folder=$$(mktemp -d) && trap 'rm -rf $$folder' EXIT && chmod 755 $$folder && \
		go build -o $$folder/mpibench ./cmd/mpibench && \
		MPIBENCH_TEST_BINARY=$$folder/mpibench $(MAKE) --no-print-directory -k -j2 test-e2e test-rest

test-e2e:
	$(GO_TEST) -skip $(IN_GUESTS) ./e2e

test-rest:
	$(GO_TEST) $$(go list ./... | grep -v '/e2e$$')
	$(GO_TEST) -run $(IN_GUESTS) ./e2e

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
