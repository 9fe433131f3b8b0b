PREFIX ?= /usr/local
COMMIT := $(shell git rev-parse --short=12 HEAD 2>/dev/null)
LDFLAGS := -X github.com/mpibench/mpibench/internal/version.commit=$(COMMIT)

.PHONY: build run test lint install clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/mpibench ./cmd/mpibench

run: build
	bin/mpibench run

# One package at a time: ranks that poll need the CPUs to themselves.
test:
	go test -p 1 -timeout 20m ./...

lint:
	go vet ./...
	golangci-lint run ./...

install: build
	install -D bin/mpibench $(DESTDIR)$(PREFIX)/bin/mpibench

clean:
	rm -rf bin dist

include $(wildcard bench/*.mk)
