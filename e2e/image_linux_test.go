package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// TestKubernetes runs the image in pods. Those have no RDMA device, so here its files are the root in a guest.
func TestImageOfAnOrdinaryUserRunsRDMA(t *testing.T) {
	root := filepath.Join(filepath.Dir(lab.Binary(t)), "image") // where the guest finds it too
	if os.Getenv("MPIBENCH_TEST_GUEST") == "" {
		lab.NeedRoot(t)
		lab.Need(t, "setpriv", "fi_info", "ibv_devinfo")
		t.Cleanup(func() { _ = os.RemoveAll(root) })
		const unpack = `rm -rf "$1"; install -d -m 777 "$1"; cd "$1"; cp "$3" .
			setpriv --reuid 65534 --regid 65534 --clear-groups bash make-image "$2" image.tar
			for layer in system mpibench; do tar -xOf image.tar $layer.tar | tar -x; done`
		start(t, "", "bash", "-ec", unpack, "bash", root, lab.Binary(t), lab.Source("packaging/make-image")).
			wait().want(t, 0, "there is no kubectl")
	}
	if !lab.InGuest(t) {
		return
	}
	lab.OnGuest(t, "cd "+root+`; for part in dev proc sys; do mkdir $part; mount --rbind /$part $part; done
		chmod 666 dev/infiniband/*; ulimit -l unlimited
		test -e usr/lib/*/librdmacm.so.1.*
		chroot --userspec 65532:65532 . /usr/bin/mpibench run --path rdma --device rxe0 --probe latency --sizes 8 \
			--iterations 5 --repeats 1 --timeout 2m --out /work/out`)
	point := saved(t, root, "work/out").Points[0]
	if _, measured := point.Figure(); !measured || point.Path != results.PathRDMA {
		t.Errorf("got %+v", point)
	}
}
