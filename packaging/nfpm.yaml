# The .deb and the .rpm. "make dist" sets the variables.
name: mpibench
version: ${VERSION}
arch: ${ARCH}
section: net
maintainer: mpibench maintainers
homepage: https://github.com/mpibench/mpibench
description: |
  Interconnect benchmarks and diagnostics for clusters
  Measures shared memory, TCP, RDMA and the site's MPI library, names a bad
  host and the cause, gates upgrades, and says whether RDMA is worth its price.
contents:
  - src: bin/tree/bin/mpibench
    dst: /usr/bin/mpibench
  - src: bin/tree/bin/mpibench-perftest
    dst: /usr/bin/mpibench-perftest
  - src: bin/tree/share/doc/mpibench
    dst: /usr/share/doc/mpibench
    type: tree
  - src: bin/tree/share/man/man1/*
    dst: /usr/share/man/man1/
  - src: bin/tree/share/bash-completion/completions/mpibench
    dst: /usr/share/bash-completion/completions/mpibench
  - src: bin/tree/share/fish/vendor_completions.d/mpibench.fish
    dst: /usr/share/fish/vendor_completions.d/mpibench.fish
  - src: bin/tree/share/zsh/site-functions/_mpibench
    dst: /usr/share/zsh/vendor-completions/_mpibench
    packager: deb
  - src: bin/tree/share/zsh/site-functions/_mpibench
    dst: /usr/share/zsh/site-functions/_mpibench
    packager: rpm
overrides:
  deb:
    depends: ["libc6 (>= ${GLIBC})"]
    suggests: [libibverbs1, ibverbs-providers, librdmacm1, libfabric1, openssh-client]
  rpm:
    depends: ["glibc >= ${GLIBC}"]
    suggests: [libibverbs, librdmacm, libfabric, openssh-clients]
