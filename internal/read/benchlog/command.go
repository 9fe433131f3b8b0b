package benchlog

import (
	"path"
	"slices"
	"strings"
)

// command is a command line that a log echoed, or a sentence that names a benchmark.
type command struct {
	// program is empty where the line runs no benchmark.
	program string
	args    []string
	// launched is set if a launcher such as mpirun stands in the line.
	launched  bool
	placement placement
	pair      hostPair
	// settings are the variables and the launcher's options that can change a figure.
	settings map[string]string
}

// The programs of each tool. Only these are taken for a test's name, so that no folder or script is.
const (
	osuMPIPrograms = `osu_(?:(?:put_|get_|acc_|get_acc_|fop_|cas_)?(?:latency(?:_m[pt])?|bibw|bw)|mbw_mr|multi_lat|` +
		`i?(?:neighbor_)?(?:allgatherv?|allreduce|alltoall[vw]?|barrier|bcast|gatherv?|scatterv?|` +
		`reduce(?:_scatter(?:_block)?)?))(?:_persistent)?`
	ncclPrograms = `(?:all_reduce|all_gather|reduce_scatter|reduce|broadcast|alltoallv?|gather|scatter|sendrecv|` +
		`hypercube)_perf`
	programs = osuMPIPrograms + `|osu_(?:oshm|upc|upcxx|[nx]ccl)_[a-z_]*[a-z]|` +
		`ib_(?:send|write|read|atomic)_(?:bw|lat)|` + ncclPrograms
)

var (
	programWord   = lazy(`^(` + programs + `|IMB-[\w-]+|iperf3|NP[a-z]\w*)(?:_mpi|\.exe)?$`)
	programInName = lazy(`(?:^|[^a-z])(` + programs + `)(?:[^a-z]|$)`)
	commandEnd    = lazy(`;|&&|\|\|?| & `)
	redirection   = lazy(` [12&]?>.*`)
)

// fileCommands may be given a folder that is named like a benchmark.
var fileCommands = []string{"cd", "pushd", "mkdir", "ls", "cp", "mv", "rm", "make", "tee", "cat"}

// commandsIn returns the commands in a line that run a benchmark or a launcher.
func commandsIn(text string) []command {
	if !containsAny(text, "osu_", "ib_", "_perf", "IMB-", "iperf3", "NP", "run", "mpiexec") {
		return nil
	}
	var commands []command
	for _, part := range commandEnd().Split(text, -1) {
		words := strings.Fields(redirection().ReplaceAllString(part, ""))
		for i := range words {
			words[i] = strings.Trim(words[i], "'\"`")
		}
		if c := parseCommand(words); c.program != "" || c.launched {
			commands = append(commands, c)
		}
	}
	return commands
}

func parseCommand(words []string) command {
	var c command
	at, program := findProgram(words)
	if at < len(words) {
		c.program, c.args = program, words[at+1:]
	}
	c.settings = settingsIn(words[:at])
	for i, word := range words[:at] {
		if options, known := launchers[path.Base(word)]; known {
			c.launched = true
			if options == mpirunOptions && strings.ContainsAny(word, "/.") { // its folder or its suffix tells the library
				c.settings["launcher"] = word
			}
			if !slices.Contains(words, ":") { // else it starts several programs, each with counts of its own
				c.placement, c.pair = options.place(words[i+1 : at])
			}
			break
		}
	}
	return c
}

// findProgram returns the benchmark and its place, or the number of words if there is none.
// A word after an option may be that option's value, such as a folder, so any other is preferred.
func findProgram(words []string) (at int, program string) {
	at = len(words)
	for i, word := range words {
		if slices.Contains(fileCommands, word) {
			break
		}
		m := programWord().FindStringSubmatch(path.Base(strings.TrimRight(word, ".,:")))
		if m == nil || strings.Contains(word, "=") {
			continue
		}
		if i == 0 || !strings.HasPrefix(words[i-1], "-") {
			return i, m[1]
		}
		at, program = i, m[1]
	}
	return at, program
}

// option returns the value of the last of these options, whose spellings are separated by spaces.
func option(words []string, spellings string) (value string, given bool) {
	for i, word := range words {
		for name := range strings.FieldsSeq(spellings) {
			switch rest, ok := strings.CutPrefix(word, name); {
			case !ok:
			case rest == "" && i+1 < len(words):
				value, given = words[i+1], true
			case rest == "":
				value, given = "", true
			case rest[0] == '=' || len(name) == 2 && isDigit(rest[0]):
				value, given = strings.TrimPrefix(rest, "="), true
			}
		}
	}
	return value, given
}

// countOption returns an option's count, or 0.
func countOption(words []string, spellings string) int {
	value, _ := option(words, spellings)
	return rankCount(value)
}

// toolOptions are those of a benchmark that change its figures and leave no trace in its output.
// Each maps the name of a condition to the option's spellings.
type toolOptions struct{ values, switches map[string]string }

// note records the options that a command gave as conditions of its table.
func (o toolOptions) note(t *table, args []string) {
	if len(args) == 0 {
		return
	}
	for name, spellings := range o.values {
		value, _ := option(args, spellings)
		t.note(name, value)
	}
	for name, spellings := range o.switches {
		if _, given := option(args, spellings); given {
			t.note(name, "on")
		}
	}
}

var (
	// libraryVariable matches those that choose a network, a protocol or an algorithm.
	libraryVariable = lazy(`^(?:(?:UC[XC]|FI|[NR]CCL|I_MPI|MPICH|MPIR_CVAR|MV2|MVP|PSM[23]?|HCOLL)_|` +
		`OMPI_MCA_(?:pml|btl|mtl|osc|coll)|(?:CUDA|ROCR|HIP)_VISIBLE_DEVICES$)`)
	// idleVariable matches those of them that only log, say where something is, or differ in every job.
	idleVariable = lazy(`DEBUG|LOG|VERBOSE|DISPLAY|WARN|DUMP|_(?:ID|UUID|KEY|FILE|DIR|ROOT|HOME|PATH|VERSION)$`)
	assignment   = lazy(`(?:^|[=,])([A-Z]\w+)=(.+)$`)
)

// settingsIn returns the variables and the choices of CPUs among the words that stand before a program.
func settingsIn(words []string) map[string]string {
	settings := map[string]string{}
	set := func(name, value string) {
		if libraryVariable().MatchString(name) && !idleVariable().MatchString(name) && !strings.Contains(value, "$") {
			settings[name] = strings.Trim(value, `'"`)
		}
	}
	for i, word := range words {
		rest := words[i+1:]
		switch m := assignment().FindStringSubmatch(word); {
		case m != nil:
			set(m[1], m[2])
		case (word == "-genv" || word == "-env") && len(rest) > 1:
			set(rest[0], rest[1])
		case (word == "--mca" || word == "-mca") && len(rest) > 1:
			set("OMPI_MCA_"+rest[0], rest[1])
		case word == "numactl" || word == "taskset":
			settings[word] = strings.Join(rest, " ")
		}
	}
	for name, spellings := range map[string]string{
		"binding": "--bind-to -bind-to --cpu-bind --cpu_bind", "mapping": "--map-by -map-by --distribution",
	} {
		if value, _ := option(words, spellings); value != "" && !strings.HasPrefix(value, "ppr:") {
			settings[name] = value
		}
	}
	return settings
}
