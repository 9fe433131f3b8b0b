package view

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// DrainCommand returns the command that would take the failing hosts out of service: in Kubernetes if the check ran
// in pods, and otherwise in Slurm. It returns "" if there are none, or Slurm has none of them.
func DrainCommand(r *results.Result, v health.Verdict) string {
	if r.Pods != nil && len(v.Failing) > 0 {
		return cordonCommand(r.Pods, v.Failing)
	}
	nodes, _ := slurmNodes(r, v.Failing)
	if len(nodes) == 0 {
		return ""
	}
	return fmt.Sprintf("scontrol update NodeName=%s State=DRAIN Reason=%s",
		shellescape.Quote(hostlist.Compact(nodes)), shellescape.Quote("mpibench: "+strings.Join(v.FailingCodes, ", ")))
}

// cordonCommand names the context that the check was given, since another cluster may have nodes of the same names.
func cordonCommand(pods *results.Pods, nodes []string) string {
	words := append([]string{"kubectl", "cordon"}, nodes...)
	if pods.Context != "" {
		words = append(words, "--context="+pods.Context)
	}
	return shellescape.QuoteCommand(words)
}

func checkDrain(r *results.Result, v health.Verdict) []page.Block {
	if r.Pods != nil {
		return []page.Block{page.Paragraph("To keep new pods off them:"), page.Code(DrainCommand(r, v))}
	}
	var blocks []page.Block
	if command := DrainCommand(r, v); command != "" {
		blocks = append(blocks, page.Paragraph("To drain them in Slurm:"), page.Code(command))
	}
	if _, outside := slurmNodes(r, v.Failing); len(outside) > 0 {
		blocks = append(blocks, page.Paragraph("Slurm has no node for "+hostlist.Compact(outside)+"."))
	}
	return blocks
}

// slurmNodes returns Slurm's names for hosts, and the hosts that it does not have, since one unknown name
// would make scontrol fail. A result that has none of Slurm's names keeps the user's.
func slurmNodes(r *results.Result, hosts []string) (nodes, outside []string) {
	nodeOf := map[string]string{}
	for _, h := range r.Hosts {
		if h.SlurmNode != "" {
			nodeOf[h.Name] = h.SlurmNode
		}
	}
	if len(nodeOf) == 0 {
		return hosts, nil
	}
	for _, host := range hosts {
		if node, known := nodeOf[host]; known {
			nodes = append(nodes, node)
		} else {
			outside = append(outside, host)
		}
	}
	return nodes, outside
}
