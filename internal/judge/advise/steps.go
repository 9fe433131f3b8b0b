package advise

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// nextSteps are the commands that would settle the question: a real run on each network.
func (q Question) nextSteps(a *Advice) []string {
	if a.Verdict != MeasureFirst && (a.Verdict != NeedsPrices || a.Speedup.Known()) {
		return []string{}
	}
	w := a.RDMA.workload
	switch {
	case a.Standard.MeetsDeadline == No && a.RDMA.MeetsDeadline == No:
		return []string{"# On more nodes, and then add it with another --profile:",
			"mpibench profile --out larger -- mpirun -np RANKS YOUR-PROGRAM"}
	case a.Reason == "too-far":
		return []string{"# On the nodes that the warning asks for:",
			"mpibench profile --out larger -- mpirun -np RANKS YOUR-PROGRAM",
			"mpibench advise --profile larger --counts " + shellescape.Quote(q.Counts.Source) + q.Prices.flags()}
	}
	var steps []string
	folders := map[Role]string{}
	for _, role := range []Role{Standard, RDMA} {
		if from, ran := q.ranOn(w); ran && from == role && isSoundRun(w) && a.Reason != "wrong-network" {
			folders[role] = shellescape.Quote(w.Source)
			continue
		}
		folders[role] = "job-" + string(role)
		nodes := map[Role]string{Standard: "standard", RDMA: "RDMA"}[role]
		steps = append(steps, "# On idle "+nodes+" nodes, with their names for the hosts and a CPU for each rank:",
			profileCommand(w, folders[role]))
	}
	last := fmt.Sprintf("mpibench advise --profile %s --rdma-profile %s", folders[Standard], folders[RDMA])
	last += q.Prices.flags()
	if q.Deadline > 0 {
		last += " --deadline " + q.Deadline.String()
	}
	return append(steps, "# Then compare the two real runs:", last)
}

// isSoundRun reports whether a workload is a profile from several nodes whose time can stand as it is.
func isSoundRun(w *workload.Workload) bool {
	return w.Origin == workload.Measured && w.Timed && !w.Local && w.Nodes > 1 && longestQueued(w) == 0
}

// profileCommand runs the job again. Its own command line is of use only if that spread it over nodes.
func profileCommand(w *workload.Workload, folder string) string {
	command := fmt.Sprintf("mpirun -np %d YOUR-PROGRAM", w.Ranks)
	if _, small := firstWith(w.Caveats, "too-far"); small {
		command = "mpirun -np RANKS YOUR-PROGRAM"
	} else if isSoundRun(w) && len(w.Command) > 0 {
		command = shellescape.QuoteCommand(w.Command)
	}
	return fmt.Sprintf("mpibench profile --out %s -- %s", shellescape.Quote(folder), command)
}

func (p Prices) flags() (text string) {
	kind := map[bool]string{false: "price", true: "purchase"}[p.Purchase]
	names := []string{"standard-" + kind, "rdma-" + kind, "licence-cost", "lifetime-years", "utilisation"}
	for i, v := range []float64{p.Standard, p.RDMA, p.Licence, p.LifetimeYears, p.Utilisation} {
		if v > 0 {
			text += fmt.Sprintf(" --%s %.10g", names[i], v)
		}
	}
	return text
}
