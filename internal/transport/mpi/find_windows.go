package mpi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const (
	libraryName = "msmpi.dll"
	libraryFix  = "give --mpi-library an msmpi.dll, or its folder"
)

// Advice for failures. StartAdvice and HangAdvice are given by the caller, as the rank has died or is stuck by then.
const (
	StartAdvice = "MS-MPI may have printed the reason above. If not, " + matchAdvice
	matchAdvice = "msmpi.dll and mpiexec must be of one version on every host, which mpibench doctor checks"
	HangAdvice  = "Windows Firewall may be dropping connections to mpibench.exe, or MS-MPI may be using a network " +
		"on which the hosts cannot reach each other: check them with mpibench doctor, and name the subnet in " +
		"MPICH_NETMASK. If MPI is only slow, raise --timeout"
	errorAdvice = "check the hosts with mpibench doctor, and MS-MPI's own settings (MSMPI_*)"
)

// Find returns the path of MS-MPI's library, from where Windows would load it for a program: the system's folder,
// or else PATH. An override wins: a library's path, or its folder.
func Find(_, override string) (string, error) {
	if override != "" {
		for _, path := range []string{override, filepath.Join(override, libraryName)} {
			if isFile(path) {
				return filepath.Abs(path)
			}
		}
		return "", fmt.Errorf("found no MPI library at %s; %s", override, libraryFix)
	}
	system, _ := windows.GetSystemDirectory() // without it, PATH still counts
	for _, folder := range append([]string{system}, filepath.SplitList(os.Getenv("PATH"))...) {
		if path := filepath.Join(folder, libraryName); filepath.IsAbs(path) && isFile(path) {
			return path, nil
		}
	}
	return "", errors.New("found no MPI library; install MS-MPI, or " + libraryFix)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// SlurmPlugin is empty, since Slurm does not run on Windows.
func SlurmPlugin(string) string { return "" }
