package stage

import (
	"crypto/rand"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/launch/child"
)

// CopyVariable names the copy that a process runs from and should remove.
const CopyVariable = "MPIBENCH_STAGED"

// These scripts are for any POSIX sh. One that arrives on stdin is a single command, and the starter
// sends nothing more until it is asked. Otherwise the shell would read ahead into the stream.
const (
	// On a noexec mount, test -x is false.
	functions = `say() { printf '\n@%s %s\n' ` + child.MarkerWord + ` "$*"; }
same() {
	[ -x "$binary" ] && [ "$(uname -sm)" = "$system" ] && [ "$(wc -c <"$binary")" -eq "$size" ] &&
		[ "$(head -c "$hashed" "$binary" | sha256sum)" = "$digest  -" ]
} 2>/dev/null
installed() { same || { binary=$(command -v mpibench) && same; }; }
lacking() { say ` + child.Lacking + ` "$1" "${SLURM_JOB_ID:--}" "$(uname -sm)"; }
`
	folders = `${TMPDIR:+"$TMPDIR"} /tmp /var/tmp "$HOME"`

	// set -C creates a file only if nobody else has. The copy has no name while it crosses the
	// network, so that SIGKILL, which is how Slurm ends a step, leaves nothing.
	receive = `create() { (umask 077; set -C; "$@" >"$copy.part") && chmod 700 "$copy.part"; }
receive() {
	trap 'rm -f "$copy" "$copy.part"' EXIT
	trap exit HUP INT TERM PIPE
	for folder in ` + folders + `; do
		copy=$folder/$name
		if create true 2>/dev/null && [ -x "$copy.part" ]; then
			{
				rm "$copy.part"
				say ` + child.Send + `
				head -c "$size" >&3 && [ "$(wc -c </proc/self/fd/3)" -eq "$size" ] && create cat /proc/self/fd/3
			} 3<>"$copy.part" && mv "$copy.part" "$copy" || exit
			say ` + child.Staged + `
			return
		fi
		rm -f "$copy.part"
	done
	say ` + child.Nowhere + ` ` + folders + `
	exit 1
}
`
	// startBody runs the binary, from a copy that follows on stdin if need be.
	startBody = `installed && exec "$binary" "$@"
lacking 0
read -r go || exit
receive
` + CopyVariable + `=$copy "$copy" "$@"
exit
`
	// lendBody keeps a copy until stdin ends. The ranks that will use it may have another TMPDIR.
	lendBody = `[ -n "$SLURM_JOB_ID" ] || unset TMPDIR
receive
read -r line
exit 0
`
	// rankBody runs the binary, or waits ten minutes at most to be lent a copy. It asks the loader
	// first, since a rank that fails takes mpirun down, and nobody could tell on which host.
	rankBody = `run() {
	why=$(ldd "$1" 2>&1 | grep -m 1 'not found') || exec "$@" </dev/null
	say ` + child.Failed + ` "$rank" - "$why"
	exit 0
}
installed && run "$binary" "$@"
lacking "$rank"
tries=0
while [ $((tries += 1)) -le 6000 ]; do
	for folder in ` + folders + `; do
		copy=$folder/$name
		[ -O "$copy" ] && [ ! -L "$copy" ] && run "$copy" "$@"
	done
	sleep 0.1
done
exit 1
`
)

// CopyName returns a name for a copy that is unique even among hosts that share their folders.
func CopyName() string { return "mpibench-" + strings.ToLower(rand.Text()[:12]) }

// preamble sets the variables that the scripts read.
func (b *Binary) preamble(name string) string {
	return fmt.Sprintf("binary=%s system=%s size=%d hashed=%d digest=%x name=%s\n%s",
		shellescape.Quote(b.path), shellescape.Quote(b.system), b.size, b.hashed, b.digest, name, functions)
}

// invocation sets the process's arguments and environment.
func invocation(args, env []string) string {
	script := "set -- " + shellescape.QuoteCommand(args) + "\n"
	if len(env) > 0 {
		script += "export " + shellescape.QuoteCommand(env) + "\n"
	}
	return script
}

// StartScript is for a shell's stdin. It answers child.Ready, or child.Lacking to ask for Supply.
func (b *Binary) StartScript(args, env []string) string {
	if b.isForWindows() {
		return installedScript(args, env)
	}
	return "{\n" + b.preamble(CopyName()) + receive + invocation(args, env) + startBody + "}\n"
}

// Ranks and the shell that lends them a copy agree on a name that ends in their host's.
const perHost = "name=$name-$(uname -n)\n"

// RankScript is for sh -c under a launcher. It says child.Lacking to ask that its host be lent the named copy.
func (b *Binary) RankScript(args, env []string, rankVariable, name string) string {
	return b.preamble(name) + perHost + "rank=$" + rankVariable + "\n" + invocation(args, env) + rankBody
}

// PingScript is for a shell's stdin, and only answers child.Ready.
const PingScript = "{\n" + functions + "say " + child.Ready + "\nexit\n}\n"
