package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// ImageName is the tag of the image that Image builds.
const ImageName = "localhost/mpibench:latest"

// Image builds the image of Binary as "make image" does, and returns the archive's path.
// Kubectl is the program to put in it, or empty.
func Image(t testing.TB, kubectl string) string {
	t.Helper()
	Need(t, "fi_info", "ibv_devinfo") // they come with the libraries
	archive := filepath.Join(t.TempDir(), "image.tar")
	output, err := exec.Command("bash", Source("packaging/make-image"), Binary(t), archive, kubectl).CombinedOutput()
	if err != nil {
		t.Fatalf("making the image: %v\n%s", err, output)
	}
	return archive
}

// kubernetesCommand returns what to put before a command in a cluster, so that its hosts are Kubernetes nodes.
func kubernetesCommand(t testing.TB) []string {
	t.Helper()
	Need(t, "containerd", "ctr", "crun", "/usr/lib/cni/ptp", "busybox", "openssl")
	if _, err := os.Stat("/sys/fs/cgroup/cpu/tasks"); err != nil {
		Missing(t, "cgroup v1, which internal/lab/kube is written for")
	}
	programs := filepath.Join(condaFolder(), "kubernetes/bin")
	if _, err := os.Stat(filepath.Join(programs, "kubelet")); err != nil {
		Missing(t, "Kubernetes in "+programs+", which make conda-kubernetes installs")
	}
	return []string{"bash", Source("internal/lab/kube"), programs, Image(t, filepath.Join(programs, "kubectl"))}
}
