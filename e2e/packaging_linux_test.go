package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// standInGo spares the test three builds. Each binary that it "builds" is a script that says how it was built.
const standInGo = `#!/bin/sh
case $1 in
env) echo amd64 ;;
build)
	while [ "$1" != -o ]; do shift; done
	mkdir -p "$(dirname "$2")"
	printf '#!/bin/sh\necho cgo=%s arch=%s\n' "${CGO_ENABLED:-1}" "${GOARCH:-native}" >"$2"
	chmod +x "$2" ;;
esac
`

func TestMakeDistLeavesTheTreeForInstall(t *testing.T) {
	lab.Need(t, "make", "tar", "zip", "unzip")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte(standInGo), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CHECKOUT", lab.Source("."))
	const script = `set -e; unset CGO_ENABLED GOARCH
		cp -r "$CHECKOUT"/{Makefile,README.md,docs,packaging} .
		PATH=$PWD:$PATH make -s dist install PREFIX="$PWD/prefix" VERSION=1
		echo installed $(prefix/bin/mpibench)
		tar -xf dist/mpibench-1-linux-arm64-static.tar.gz
		echo unpacked $(mpibench-1-linux-arm64-static/bin/mpibench)
		unzip -qd zip dist/mpibench-1-windows-amd64.zip mpibench.exe docs/windows.md
		echo unzipped $(zip/mpibench.exe)`
	start(t, dir, "bash", "-c", script).wait().want(t, 0, "installed cgo=1 arch=native", "unpacked cgo=0 arch=arm64",
		"unzipped cgo=0 arch=amd64")
}
