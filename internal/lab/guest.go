package lab

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// guestVariable is set for a test that runs inside a guest.
const guestVariable = "MPIBENCH_TEST_GUEST"

// GuestOption changes what the guests have.
type GuestOption string

// SoftIWARP gives siw0 and siw1 in place of rxe0 and rxe1. TwoRails gives each of a pair a second
// device, on eth1, at 198.51.100.1 and 198.51.100.2.
const (
	SoftIWARP GuestOption = "-tsiw"
	TwoRails  GuestOption = "-r"
)

// InGuest runs the calling test again in an emulated guest, and is true only there. The guest has
// the Soft-RoCE devices rxe0 (192.0.2.1, on va) and rxe1 (192.0.2.2, on vb). The test is root, and
// its changes to files vanish with the guest, except in its package's folder.
//
// A boot takes seconds, so put many subtests under one call:
//
//	if !lab.InGuest(t) {
//		return
//	}
func InGuest(t *testing.T, options ...GuestOption) bool {
	t.Helper()
	return inGuest(t, options)
}

// InGuestPair is InGuest with two guests as separate hosts, g1 (192.0.2.1) and g2 (192.0.2.2).
// Each has rxe0 on eth0, and can reach both by ssh. The test runs on g1.
func InGuestPair(t *testing.T, options ...GuestOption) bool {
	t.Helper()
	Need(t, "ssh", "ssh-keygen", "/usr/sbin/sshd")
	return inGuest(t, append(options, "-2"))
}

func inGuest(t *testing.T, options []GuestOption) bool {
	t.Helper()
	if os.Getenv(guestVariable) != "" {
		return true
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		Missing(t, "Linux on x86-64, whose programs the guest runs")
	}
	Need(t, "qemu-system-x86_64", "busybox", "cpio", "kmod", "rdma", "apt-get", "ibv_devinfo")
	if slices.Contains(options, SoftIWARP) {
		Need(t, "gcc", "make", "xz")
	}
	var args []string
	for _, option := range options {
		args = append(args, string(option))
	}
	args = append(args, "env", guestVariable+"=1", binaryVariable+"="+Binary(t), "CI="+os.Getenv("CI"))
	relay(t, "the guest", exec.Command(Source("internal/lab/guest/run"), append(args, again(t)...)...))
	return false
}

// OnGuest runs a shell script in the guest that the test is in, and returns its output.
func OnGuest(t testing.TB, script string) string {
	t.Helper()
	if os.Getenv(guestVariable) == "" {
		t.Fatal("lab.OnGuest would change this machine; call it only where InGuest is true")
	}
	output, err := exec.Command("bash", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}
