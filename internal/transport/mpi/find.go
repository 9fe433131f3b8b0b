//go:build !windows

package mpi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// libraryNames has the versioned names first, since an installation without headers has no other.
// The standard ABI is last, since most programs use an installation's own library where it has both.
var libraryNames = []string{
	"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12", "libmpi.so", "libmpich.so",
	"libmpi_abi.so.1", "libmpi_abi.so.0", "libmpi_abi.so",
}

// rootVariables are set by environment modules and by conda to the top of an installation.
var rootVariables = []string{
	"I_MPI_ROOT", "OPAL_PREFIX", "MPI_HOME", "MPI_ROOT", "CRAY_MPICH_DIR", "EBROOTOPENMPI", "EBROOTMPICH", "CONDA_PREFIX",
}

var systemRoots = []string{"/usr/local", "/usr", "/usr/lib64/openmpi", "/usr/lib64/mpich"}

const libraryFix = "give --mpi-library the libmpi.so of your MPI installation, or that installation's folder"

// Find returns the path of the MPI library that belongs to a launcher, which is a command such as
// "mpirun", "srun" or "/opt/mpich/bin/mpiexec". With none, it is the launcher that started this
// process. An override wins: a library's path or name, or the folder of an installation.
func Find(launcher, override string) (string, error) {
	if override != "" {
		return resolve(override)
	}
	from := enclosingLauncher()
	if launcher != "" {
		from = identify(launcher)
	}
	return from.library()
}

func (l launcher) library() (string, error) {
	searches := []search{{libraryFolders(l.root), l.family}, {loadedFolders(), l.family}}
	if l.family == anyFamily {
		// Slurm belongs to no library. Take the one that its plugin suits, or else mpirun's.
		usual := identify("mpirun")
		if !slices.Contains(systemRoots, usual.root) {
			searches = append(searches, search{libraryFolders(usual.root), usual.family})
		}
		if l.pluginFamily != anyFamily {
			usual.family = l.pluginFamily
		}
		searches = append(searches, search{libraryFolders(systemRoots...), usual.family})
	}
	for _, s := range append(searches, search{libraryFolders(systemRoots...), l.family}) {
		if path, found := s.first(libraryNames...); found {
			return path, nil
		}
	}
	if l.family != anyFamily {
		return "", fmt.Errorf("found no %s library to go with %s; load its module, or %s", l.family, l.name, libraryFix)
	}
	return "", errors.New("found no MPI library; install Open MPI or MPICH, load your site's MPI module, or " + libraryFix)
}

// resolve finds what the user named.
func resolve(override string) (string, error) {
	info, err := os.Stat(override)
	if err != nil {
		everywhere := search{folders: append(loadedFolders(), libraryFolders(systemRoots...)...)}
		if path, found := everywhere.first(override); found && override == filepath.Base(override) {
			return path, nil
		}
		return "", fmt.Errorf("cannot open the MPI library %s: %w; %s", override, errors.Unwrap(err), libraryFix)
	}
	path, err := filepath.Abs(override)
	if err != nil {
		return "", err
	}
	if info.IsDir() {
		installation := search{folders: append([]string{path}, libraryFolders(path)...)}
		if library, found := installation.first(libraryNames...); found {
			return library, nil
		}
		return "", fmt.Errorf("there is no MPI library in %s or its lib folder; %s", override, libraryFix)
	}
	if !info.Mode().IsRegular() { // opening a pipe would block
		return "", fmt.Errorf("%s is not a shared library; %s", override, libraryFix)
	}
	if _, err := inspect(path); err != nil {
		return "", fmt.Errorf("%w; %s", err, libraryFix)
	}
	return path, nil
}

// search is a list of folders, and the family wanted from them.
type search struct {
	folders []string
	family  family
}

func (s search) first(names ...string) (string, bool) {
	for _, folder := range s.folders {
		for _, name := range names {
			path := filepath.Join(folder, name)
			if t, err := inspect(path); err == nil && (s.family == anyFamily || s.family == t.family) {
				return path, true
			}
		}
	}
	return "", false
}

// libraryFolders lists where installations keep their libraries. Intel MPI's is lib/release.
func libraryFolders(roots ...string) []string {
	gnuNames := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64", "ppc64le", "powerpc64le")
	processor := gnuNames.Replace(runtime.GOARCH)
	var folders []string
	for _, root := range roots {
		for _, folder := range []string{"lib", "lib64", "lib/release", "lib/" + processor + "-linux-gnu"} {
			if root != "" {
				folders = append(folders, filepath.Join(root, folder))
			}
		}
	}
	return folders
}

// loadedFolders lists the library folders that the user's modules or conda environment name.
func loadedFolders() []string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder)
	})
	for _, name := range rootVariables {
		folders = append(folders, libraryFolders(os.Getenv(name))...)
	}
	return folders
}
