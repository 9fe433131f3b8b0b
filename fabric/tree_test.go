package fabric

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// tree maps paths under sys/class to their contents.
type tree map[string]string

const noGID = "0000:0000:0000:0000:0000:0000:0000:0000"

// adapter is an active device with one port. Each extra reads FILE=TEXT, with "1/" short for "ports/1/".
func adapter(name, linkLayer string, gbit int, extras ...string) tree {
	files := tree{}
	for _, entry := range append([]string{
		"node_type=1: CA", "fw_ver=28.39.1002", "1/state=4: ACTIVE", "1/phys_state=5: LinkUp", "1/link_layer=" + linkLayer,
		fmt.Sprintf("1/rate=%d Gb/sec (4X HDR)", gbit), "1/gids/0=" + noGID, "1/pkeys/0=0xffff",
	}, extras...) {
		path, text, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(path, "1/") {
			path = "ports/" + path
		}
		files["infiniband/"+name+"/"+path] = text
	}
	return files
}

func ib(name string, gbit int, extras ...string) tree {
	return adapter(name, infiniBand, gbit, append([]string{"1/gids/0=fe80:0000:0000:0000:0015:5dff:fd33:ff0b", "1/lid=0x7"}, extras...)...)
}

// roce has a GID for each entry, which reads "INDEX VERSION ADDRESS".
func roce(name string, gbit int, gids ...string) tree {
	var extras []string
	for _, gid := range gids {
		f := strings.Fields(gid)
		extras = append(extras,
			"1/gids/"+f[0]+"="+netip.AddrFrom16(netip.MustParseAddr(f[2]).As16()).StringExpanded(),
			"1/gid_attrs/types/"+f[0]+"="+map[string]string{"v1": "IB/RoCE v1", "v2": "RoCE v2"}[f[1]],
			"1/gid_attrs/ndevs/"+f[0]+"=eth-"+name)
	}
	return adapter(name, ethernet, gbit, extras...)
}

func writeTree(t *testing.T, parts ...tree) string {
	t.Helper()
	root, files := t.TempDir(), tree{"net/lo/type": "772"}
	for _, part := range parts {
		maps.Copy(files, part)
	}
	for path, text := range files {
		path = filepath.Join(root, "sys/class", path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readTree(t *testing.T, folder string) results.Host {
	t.Helper()
	host, err := ReadTree(folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

// hostsOf returns hosts n1, n2... with the given trees.
func hostsOf(t *testing.T, trees ...[]tree) []results.Host {
	t.Helper()
	hosts := make([]results.Host, len(trees))
	for i, parts := range trees {
		hosts[i] = readTree(t, writeTree(t, parts...))
		hosts[i].Name = fmt.Sprint("n", i+1)
	}
	return hosts
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}
