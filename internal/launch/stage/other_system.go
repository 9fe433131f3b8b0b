package stage

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime/debug"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/launch/child"
)

// A host gets no copy if it runs Windows, whose cmd cannot receive one, or if this binary is for Windows.
// It runs the build that was installed there, whose version is checked once it has started.

// programName is what go build calls this program, whatever its file is called here.
func programName() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" {
		return path.Base(info.Path)
	}
	return "mpibench"
}

func (b *Binary) isForWindows() bool { return strings.HasPrefix(b.system, "Windows") }

// IsOnWindows reports whether a child.Lacking line comes from the sh of Cygwin, MSYS or Git for Windows.
func IsOnWindows(lacking []string) bool { return strings.Contains(systemOf(lacking), "_NT") }

// NeedsWindowsBuild is the error for a Windows host that lacks the program.
func NeedsWindowsBuild() error {
	return fmt.Errorf("it runs Windows, and needs the Windows build; put %s.exe of this version on its PATH, "+
		"or in the folder that a login starts in", programName())
}

// installedScript is for a shell's stdin. It runs the program on a Linux host's PATH, or answers child.Lacking.
func installedScript(args, env []string) string {
	const body = `[ "$(uname -s)" = Linux ] && command -v "$program" >/dev/null && exec "$program" "$@"
lacking 0
exit
`
	return "{\nprogram=" + shellescape.Quote(programName()) + "\n" + functions + invocation(args, env) + body + "}\n"
}

// CmdScript is for cmd's stdin. It answers child.InCmd, and then child.Ready or child.Lacking.
// It is one line, so that cmd does not read ahead into the stream.
func (b *Binary) CmdScript(args, env []string) (string, error) {
	const special, notFound = "\"%!^&|<>()\r\n", "9009"
	if strings.ContainsAny(strings.Join(args, ""), special+" ") || strings.ContainsAny(strings.Join(env, ""), special) {
		return "", fmt.Errorf("cmd cannot be given %q with %q", args, env)
	}
	say := "echo @^" + child.MarkerWord + " " // the caret keeps an echo of the script from counting
	steps := []string{"echo.", say + child.InCmd}
	for _, pair := range env {
		steps = append(steps, `set "`+pair+`"`)
	}
	if folder := filepath.Dir(b.path); b.isForWindows() && !strings.ContainsAny(folder, "\"%") {
		steps = append(steps, `set "PATH=`+folder+`;%PATH%"`)
	}
	steps = append(steps, programName()+".exe "+strings.Join(args, " "),
		"if errorlevel "+notFound+" ("+say+child.Lacking+"& exit 1) else exit")
	return strings.Join(steps, "& ") + "\r\n", nil
}
