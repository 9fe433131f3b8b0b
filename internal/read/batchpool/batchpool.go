// Package batchpool reads the settings of Azure Batch pools from their JSON. It keeps nothing else,
// since such files can hold passwords and storage keys.
package batchpool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

const maxFileBytes = 16 << 20

// Read returns the pools in a file: the output of az batch pool show or list, an ARM resource, or a template.
func Read(file string) ([]results.BatchPool, error) {
	text, err := textfile.Read(file, maxFileBytes)
	if err != nil {
		return nil, err
	}
	root, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	t := template{root}
	var pools []results.BatchPool
	var problems []error
	walk(root, func(parent, node value) {
		if node.get("vmSize").v != nil && isPool(parent, node) {
			pool, err := t.pool(parent, node)
			pools = append(pools, pool)
			problems = append(problems, err)
		}
	})
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(pools) == 0 {
		return nil, fmt.Errorf("%s holds no Batch pool with a vmSize; "+
			"save one with 'az batch pool show --pool-id ID --output json'", file)
	}
	return pools, nil
}

func parse(text []byte) (root value, err error) {
	text = withoutComments(text)
	err = json.Unmarshal(text, &root.v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return root, fmt.Errorf("line %d: not valid JSON: %w; save the pool with 'az batch pool show --output json'",
			line, err)
	}
	return root, err
}

// isPool tells a pool from a template's parameter of the same name, and from a virtual machine.
func isPool(parent, node value) bool {
	if kind := strings.ToLower(parent.get("type").text()); kind != "" {
		return strings.HasSuffix(kind, "pools") && !strings.Contains(kind, "agentpools")
	}
	return node.get("vmSize").text() != "" && (node.get("id").v != nil || node.get("targetDedicatedNodes").v != nil ||
		node.find("virtualMachineConfiguration").v != nil || node.find("cloudServiceConfiguration").v != nil ||
		node.first(interNodeKeys...).v != nil || node.first(slotKeys...).v != nil)
}

var (
	interNodeKeys = []string{"enableInterNodeCommunication", "interNodeCommunication"}
	slotKeys      = []string{"taskSlotsPerNode", "maxTasksPerNode"}
)

// pool reads the settings in node. In ARM's form, those are the properties of parent.
func (t template) pool(parent, node value) (results.BatchPool, error) {
	text := func(v value) string {
		resolved, _ := t.resolve(v)
		return resolved
	}
	pool := results.BatchPool{Name: cmp.Or(text(node.get("id")), text(parent.get("name"))),
		VMSize: text(node.get("vmSize"))}
	if on, known := t.resolve(node.first(interNodeKeys...)); known {
		switch strings.ToLower(on) {
		case "true", "enabled":
			pool.InterNode = new(true)
		case "false", "disabled", "": // off is the default
			pool.InterNode = new(false)
		default:
			return pool, fmt.Errorf(
				`communication between nodes is %q, and must be true, false, "Enabled" or "Disabled"`, on)
		}
	}
	if slots, known := t.resolve(node.first(slotKeys...)); known {
		count, err := strconv.Atoi(cmp.Or(slots, "1"))
		if err != nil || count < 1 {
			return pool, fmt.Errorf("taskSlotsPerNode is %q, and must be a whole number from 1", slots)
		}
		pool.TaskSlots = count
	}
	image := node.find("imageReference")
	system := text(node.find("nodeAgentSkuId")) + text(image.get("publisher")) + text(image.get("offer"))
	pool.Windows = strings.Contains(strings.ToLower(system), "windows") ||
		node.find("windowsConfiguration").v != nil && system == "" || node.find("cloudServiceConfiguration").v != nil
	if id := node.get("networkConfiguration").get("subnetId"); id.text() != "" {
		pool.Subnet, pool.Ranges = t.subnet(id)
	}
	return pool, nil
}

// subnet names a pool's subnet, and finds its ranges where the same file defines it.
func (t template) subnet(id value) (name string, ranges []string) {
	resolved, known := t.resolve(id)
	name = path.Base(resolved)
	if !known {
		name = "in the template"
	}
	walk(t.root, func(parent, node value) {
		prefixes := append(node.get("addressPrefixes").items(), node.get("addressPrefix"))
		own, _ := t.resolve(parent.get("name"))
		// A call of resourceId(...) ends with the subnet's name as it is written, as text or an expression.
		written := strings.Trim(parent.get("name").text(), "[]")
		inCall := strings.HasSuffix(id.text(), "'"+written+"')]") || strings.HasSuffix(id.text(), written+")]")
		if written == "" || !inCall && !strings.EqualFold(path.Base(own), name) {
			return
		}
		for _, prefix := range prefixes {
			if text, _ := t.resolve(prefix); text != "" {
				name = cmp.Or(path.Base(own), name)
				ranges = append(ranges, text)
			}
		}
	})
	return name, ranges
}
