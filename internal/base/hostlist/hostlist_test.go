package hostlist

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// show writes hosts as [USER@]NAME[:SLOTS][/PORT].
func show(hosts []Host) string {
	var shown []string
	for _, h := range hosts {
		shown = append(shown, strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%s@%s:%d", h.User, h.Name, h.Slots), "@"), ":0"))
		if h.Port != 0 {
			shown[len(shown)-1] += fmt.Sprint("/", h.Port)
		}
	}
	return strings.Join(shown, " ")
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, input string, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("%.40q: got error %v, want one with %q", input, err, text)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"n[08-10,15]-ib":           "n08-ib n09-ib n10-ib n15-ib",
		"r[1-2]n[1-2]":             "r1n1 r1n2 r2n1 r2n2",
		"^N2,n[1-5],^n[4-5]":       "n1 n3",
		"n1:2:user=bob:port=22":    "bob@n1:2/22",
		"n[9-11]":                  "n9 n10 n11",
		" b, a;c\td,, ":            "b a c d",
		"n[1, 3 - 4]":              "n1 n3 n4",
		"admin@n[1-2]:4,login":     "admin@n1:4 admin@n2:4 login",
		"a,A,a,b:2,b":              "a:3 b:3",
		"10.0.0.[4-5]:2,fd00::1":   "10.0.0.4:2 10.0.0.5:2 fd00::1",
		"ip-10_0.cluster.internal": "ip-10_0.cluster.internal",
	} {
		if hosts, err := Parse(text); err != nil || show(hosts) != want {
			t.Errorf("%q: got %q (%v), want %q", text, show(hosts), err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"": "names no host", " , ": "names no host",
		"-oProxyCommand=x": "not a host name", "$(id)": "not a host name", "`id`": "not a host name", "a|b": "not a host name",
		"n1'": "not a host name", "../n1": "not a host name", "n1]": "not a host name", "fe80::1%$(id)": "not a host name",
		"a\x1b[1-2]": "not a host name", "@n1": "not a host name", "n1@": "not a host name", "-F@n1": "not a user name",
		"n[1-": "never closed", "n[4-1]": "rising range", "n[]": "rising range", "n[a-c]": "rising range", "n[1-[2]]": "rising range",
		"n1:0": "count of slots", "n1:many": "count of slots", "a@n1,b@n1": "two different users",
		"n[1-999999999]": "limit", "n[0-9223372036854775807]": "limit", "r[1-999]n[1-999]": "limit", "a[1-60000],b[1-60000]": "limit",
		strings.Repeat("a", 300):          "longer than",
		strings.Repeat("[1]", 300):        "longer than",
		strings.Repeat("n[1-60000],", 99): "limit",
	} {
		_, err := Parse(text)
		wantError(t, text, err, want)
	}
}

func TestHugeRangeIsRefusedBeforeItIsExpanded(t *testing.T) {
	if allocations := testing.AllocsPerRun(1, func() { _, _ = Parse("n[1-999999999]") }); allocations > 50 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestCompact(t *testing.T) {
	for names, want := range map[string]string{
		"": "", "n5": "n5", "n7 n3 n1 n2 n2": "n[1-3,7]", "n9 n10": "n[9-10]", "n08 n09 n10 n1": "n[1,08-10]",
		"n1-ib n2-ib n1 login": "login,n1,n[1-2]-ib", "r1n1 r1n2 r2n1": "r1n[1-2],r2n1", "fd00::1 fd00::2": "fd00::1,fd00::2",
		"n n1 n2": "n,n[1-2]",
	} {
		if got := Compact(strings.Fields(names)); got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
}

func TestParseUndoesCompact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forms := []string{"n%d", "n%02d", "n%03d", "n%d-ib", "r1n%d", "10.0.0.%d", "%d"}
	for range 500 {
		var names []string
		for range 1 + random.IntN(60) {
			names = append(names, fmt.Sprintf(forms[random.IntN(len(forms))], random.IntN(15)+90*random.IntN(2)))
		}
		hosts, err := Parse(Compact(names))
		slices.Sort(names)
		if got := slices.Sorted(slices.Values(Names(hosts))); err != nil || !slices.Equal(got, slices.Compact(names)) {
			t.Fatalf("%v became %q, and then %v (%v)", names, Compact(names), got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("admin@n[08-10,15]-ib:4,fd00::1")
	f.Fuzz(func(t *testing.T, text string) {
		hosts, _ := Parse(text)
		for _, host := range hosts {
			if strings.HasPrefix(host.Name, "-") || strings.HasPrefix(host.User, "-") || strings.ContainsAny(host.Name+host.User, " \n;$`'\"|&<>()*/\\%") {
				t.Errorf("%q gave %+v", text, host)
			}
		}
	})
}

var dialects = map[string]struct{ text, want string }{
	"plain":                {"n1\nn2\n", "n1 n2"},
	"ranges":               {"n[1-2] slots=2\na, b,c\n", "n1:2 n2:2 a b c"},
	"Open MPI":             {"# rack 1\nadmin@n1 slots=4 max_slots=8 # new\nn2 max-slots=2\nn3\nn3\nn4 Slots = 3\n", "admin@n1:4 n2:2 n3:2 n4:3"},
	"MPICH":                {"n1:4\nn2:2 ifhn=n2-ib\nn3:1:ifhn=n3-ib\nn4 : 2\n", "n1:4 n2:2 n3:1 n4:2"},
	"logins":               {"n1 slots=4 port=2222\nn2 username=bob // old\nn3:2:user=eve\nn4:2 user=eve\nn5:user=eve\n", "n1:4/2222 bob@n2 eve@n3:2 eve@n4:2 eve@n5"},
	"exclusions":           {"^n3\nn[1-4]\n^n2\n", "n1 n4"},
	"binding":              {"n1:4 binding=user:0,2,4,6\nn2:2:binding=map=0,3;domain=socket\nn3:2:binding=core:2:user=bob\n", "n1:4 n2:2 bob@n3:2"},
	"remarks":              {"; spare nodes\nn1\n;n3\nn2 n4\n", "n1 n2 n4"},
	"title":                {"Nodes of rack 7:\nn1\nlogin\n", "n1 login"},
	"heading":              {"Hostname\nn1\nn2:2\n", "n1 n2:2"},
	"table":                {"Delivery of 3 May\nRack;Host;Slots;Remark\nA;n1;4;\"new; untested\"\nB;n2;;\n", "n1:4 n2"},
	"sinfo -N":             {"NODELIST NODES PARTITION STATE\nn1 1 all* idle\nn2 1 all* idle\n", "n1 n2"},
	"ansible --list-hosts": {"  hosts (2):\n    n1\n    n2\n", "n1 n2"},
	"MS-MPI":               {"n1 4\n10.0.0.2\t2\n", "n1:4 10.0.0.2:2"},
	"Grid Engine":          {"n1 4 all.q@n1 UNDEFINED\nn2 2 all.q@n2 0,0:0,1\nn1 1 gpu.q@n1 <NULL>\n", "n1:5 n2:2"},
	"spreadsheet":          {"\"n1\",\"4\"\nn2;2;\n,,\n", "n1:4 n2:2"},
}

func TestEveryDialectReadsTheSameHoweverItIsSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"clean":   func(s string) string { return s },
		"Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"loose":   func(s string) string { return "\n\t" + strings.TrimSpace(strings.ReplaceAll(s, "\n", " \n\n  ")) },
		"UTF-16": func(s string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	}
	for name, d := range dialects {
		for how, save := range savings {
			if hosts, err := ReadFile(write(t, save(d.text))); err != nil || show(hosts) != d.want {
				t.Errorf("%s, %s: got %q (%v), want %q", name, how, show(hosts), err, d.want)
			}
		}
	}
}

func TestBadHostfileNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":              "hosts names no host",
		"n1\nn2 slots=x\n":         "hosts, line 2: \"n2\": \"x\" is not a count",
		"n1\n\nn2 slot=2\n":        "line 3: \"n2\": \"slot=2\" is not understood",
		"n1 -1\n":                  "line 1: \"n1\": \"-1\" is not a count",
		"slots=2\n":                "line 1: \"slots=2\" has no host",
		"n1 4 n2 2\n":              "a line of its own",
		"n1\n-oFoo\n":              "line 2: \"-oFoo\" is not a host name",
		"n1\nn[1-999999999]":       "line 2",
		"10.0.0.1 n1 n1.site":      "/etc/hosts",
		"host,slots\n,4":           "line 2: \",4\" has nothing under \"host\"",
		"[compute]\nn[01:04]":      "line 1: this is an Ansible inventory",
		"n1 ansible_host=10.0.0.1": "Ansible inventory",
		"all:\n  hosts:\n    n1:":  "Ansible inventory",
		"n1\nn2 spare":             "line 2: \"spare\" may be a host or a remark",
		"n1,4\nTotal,4":            "row of totals",
		"n1 port=70000":            "is not a port",
		"bob@n1 user=eve":          "one user",
		"n1 port=22\nn1 port=23":   "two different",
		"n1\n^n1":                  "names no host",
		"n1,4.0":                   "line 1: \"n1\": \"4.0\" is not a count of slots",
		"My new nodes\nn1":         "line 1: \"My\" may be a host or a remark",
	} {
		_, err := ReadFile(write(t, text))
		wantError(t, text, err, want)
	}
}

func setAllocation(t *testing.T, pairs ...string) {
	for _, name := range []string{"SLURM_JOB_CPUS_PER_NODE", "SLURM_TASKS_PER_NODE", "FLUX_JOB_ID"} {
		t.Setenv(name, "")
	}
	for _, source := range sources {
		t.Setenv(source.variable, "")
	}
	for pair := range slices.Chunk(pairs, 2) {
		t.Setenv(pair[0], pair[1])
	}
}

func TestEveryKindOfAllocation(t *testing.T) {
	perSlot := write(t, "b\nb\na\n")
	for _, c := range []struct {
		system, want string
		variables    []string
	}{
		{"", "", nil},
		{"Slurm", "n08:4 n09:4 m:1", []string{"SLURM_JOB_NODELIST", "n[08-09],m", "SLURM_JOB_CPUS_PER_NODE", "4(x2),1", "PBS_NODEFILE", perSlot}},
		{"Slurm", "n1", []string{"SLURM_NODELIST", "n1"}},
		{"Slurm", "n1:2 n2:1 n3:1", []string{
			"SLURM_HET_SIZE", "2", "SLURM_JOB_NODELIST", "n1", "SLURM_JOB_NODELIST_HET_GROUP_0", "n1", "SLURM_JOB_NODELIST_HET_GROUP_1", "n[2-3]",
			"SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0", "2", "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1", "1(x2)",
		}},
		{"PBS", "b:2 a:1", []string{"PBS_NODEFILE", perSlot}},
		{"OAR", "b:2 a:1", []string{"OAR_NODEFILE", perSlot}},
		{"LSF", "a:4 b:2", []string{"LSB_MCPU_HOSTS", "a 4 b 2 "}},
		{"Grid Engine", dialects["Grid Engine"].want, []string{"PE_HOSTFILE", write(t, dialects["Grid Engine"].text)}},
		{"Azure Batch", "10.0.0.4 10.0.0.5", []string{"AZ_BATCH_HOST_LIST", "10.0.0.4,10.0.0.5"}},
		{"Azure Batch", "10.0.0.4 10.0.0.5", []string{"AZ_BATCH_NODE_LIST", "10.0.0.4;10.0.0.5"}},
		{"HPC Pack", "n1:4 n2:4", []string{"CCP_NODES", "2 n1 4 n2 4"}},
	} {
		setAllocation(t, c.variables...)
		if got, err := Allocated(); err != nil || got.System != c.system || show(got.Hosts) != c.want {
			t.Errorf("%v: got %s %q (%v), want %s %q", c.variables, got.System, show(got.Hosts), err, c.system, c.want)
		}
	}
}

func TestBadAllocationNamesItsVariable(t *testing.T) {
	for _, variables := range [][]string{
		{"SLURM_JOB_NODELIST", "n[1-"}, {"SLURM_JOB_NODELIST", "n1", "SLURM_JOB_CPUS_PER_NODE", "4(y2)"},
		{"PBS_NODEFILE", filepath.Join(t.TempDir(), "absent")}, {"LSB_MCPU_HOSTS", "a 4 b"}, {"LSB_MCPU_HOSTS", "-a 4"},
		{"SLURM_HET_SIZE", "9"}, {"CCP_NODES", "3 n1 4"}, {"CCP_NODES", "0"}, {"CCP_NODES", "1 n1"},
	} {
		setAllocation(t, variables...)
		_, err := Allocated()
		wantError(t, variables[1], err, variables[0])
	}
}

// A script stands in for flux, which Debian 12 does not have.
func TestFluxInstanceIsAnAllocationOnlyForItsOwner(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	folder := t.TempDir()
	script := "#!/bin/sh\ncase $* in 'getattr hostlist') echo 'f[1-2]' ;; 'getattr security.owner') echo $OWNER ;; *) exit 1 ;; esac\n"
	if err := os.WriteFile(filepath.Join(folder, "flux"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	me := fmt.Sprint(os.Getuid())
	for _, c := range []struct{ owner, job, want string }{{me, "", "f1 f2"}, {me + "1", "", "n1"}, {me, "f2a", "n1"}} {
		setAllocation(t, "FLUX_URI", "local:///run/flux", "OWNER", c.owner, "FLUX_JOB_ID", c.job, "SLURM_JOB_NODELIST", "n1")
		if got, err := Allocated(); err != nil || show(got.Hosts) != c.want {
			t.Errorf("%+v: got %q (%v)", c, show(got.Hosts), err)
		}
	}
	setAllocation(t, "FLUX_URI", "local:///run/flux")
	t.Setenv("PATH", "")
	_, err := Allocated()
	wantError(t, "no flux", err, "--hosts")
}
