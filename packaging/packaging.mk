# Installing and packaging. Both lay out the same tree under a prefix.
PREFIX ?= /usr/local
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
VERSION := $(shell sed -n 's/^\tversion = "\(.*\)"/\1/p' internal/base/version/version.go)
ARCH = $(shell go env GOARCH)
TREE := bin/tree
# The static builds go into a copy, so that the tree is still whole for "make dist install".
STATIC_TREE := bin/static-tree

# The image's kubectl is for the CronJob.
KUBECTL ?= $(firstword $(shell command -v kubectl) $(wildcard $(KUBERNETES)/bin/kubectl))

.PHONY: tree install dist image bin/mpibench.exe

image: build
	packaging/make-image bin/mpibench dist/mpibench-image.tar $(KUBECTL)

tree: build
	rm -rf $(TREE)
	mkdir -p $(addprefix $(TREE)/,bin share/man/man1 share/doc/mpibench share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
	cp bin/mpibench packaging/mpibench-perftest $(TREE)/bin/
	cp -r --parents README.md docs packaging/nightly-check.yaml $(TREE)/share/doc/mpibench/
	go run -tags manual ./cmd/mpibench manual $(TREE)/share/man/man1
	bin/mpibench completion bash >$(TREE)/share/bash-completion/completions/mpibench
	bin/mpibench completion zsh >$(TREE)/share/zsh/site-functions/_mpibench
	bin/mpibench completion fish >$(TREE)/share/fish/vendor_completions.d/mpibench.fish
	chmod -R u=rwX,go=rX $(TREE)

install: tree
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(TREE)/bin/*
	find $(TREE)/share -type f -printf '%P\n' | xargs -I{} install -D -m 644 $(TREE)/share/{} '$(DESTDIR)$(PREFIX)/share/{}'

# tarball packs the tree $(1) as dist/$(2).tar.gz.
tarball = tar -czf dist/$(2).tar.gz --owner=0 --group=0 -C $(1) --transform "s,^,$(2)/," bin share

bin/mpibench.exe:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/mpibench

dist: tree bin/mpibench.exe
	rm -rf dist $(STATIC_TREE) && mkdir dist
	export VERSION=$(VERSION) ARCH=$(ARCH) GLIBC=$$(objdump -T bin/mpibench | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1 | cut -c7-) && \
		$(NFPM) package -f packaging/nfpm.yaml -p deb -t dist && $(NFPM) package -f packaging/nfpm.yaml -p rpm -t dist
	$(call tarball,$(TREE),mpibench-$(VERSION)-linux-$(ARCH))
	cp -a $(TREE) $(STATIC_TREE)
	for arch in amd64 arm64; do \
		CGO_ENABLED=0 GOARCH=$$arch go build -ldflags '$(LDFLAGS)' -o dist/mpibench-static-$$arch ./cmd/mpibench && \
		install dist/mpibench-static-$$arch $(STATIC_TREE)/bin/mpibench && \
		$(call tarball,$(STATIC_TREE),mpibench-$(VERSION)-linux-$$arch-static) || exit; \
	done
	rm -r $(STATIC_TREE)
	zip -qj dist/mpibench-$(VERSION)-windows-amd64.zip bin/mpibench.exe
	zip -qr dist/mpibench-$(VERSION)-windows-amd64.zip README.md docs
	cd dist && sha256sum mpibench* >SHA256SUMS
