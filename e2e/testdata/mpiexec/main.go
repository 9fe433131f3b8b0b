// Command mpiexec stands in for MS-MPI's, which cannot start ranks under Wine. It starts them all on this host, with
// the variables that smpd sets and only those others that it is told to pass on. It prints its machinefile.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

func main() {
	ranks, names := flag.Int("n", 1, ""), flag.String("genvlist", "", "")
	folder, machines := flag.String("wdir", "", ""), flag.String("machinefile", "", "")
	flag.Parse()
	if text, err := os.ReadFile(*machines); err == nil {
		fmt.Fprintf(os.Stderr, "machinefile: %q\n", text)
	}
	var running sync.WaitGroup
	for rank := range *ranks {
		cmd := exec.Command(flag.Arg(0), flag.Args()[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = *folder, os.Stdout, os.Stderr
		cmd.Env = []string{
			fmt.Sprint("PMI_RANK=", rank), fmt.Sprint("PMI_SIZE=", *ranks), fmt.Sprint("PMI_SMPD_KEY=", rank),
			fmt.Sprint("PMI_KVS=", os.Getpid()),
		}
		for name := range strings.SplitSeq(*names, ",") {
			if value, isSet := os.LookupEnv(name); isSet {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
		}
		running.Go(func() {
			if err := cmd.Run(); err != nil {
				fmt.Println("job aborted:", err)
				os.Exit(1)
			}
		})
	}
	running.Wait()
}
