package setup

import (
	"errors"

	"golang.org/x/sys/windows"

	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/results"
)

// launchServices are MS-MPI's own service, and the one that HPC Pack installs in its place.
var launchServices = []string{"MsmpiLaunchSvc", "msmpi"}

// readMSMPI adds the version and the launch service to a setup whose MPI library has been looked for.
func readMSMPI(s *results.Setup) {
	if s.MPI.Problem == "" {
		s.MPIVersion = mpi.LibraryVersion(s.MPI.Path)
		s.LaunchService = &results.LaunchService{State: launchServiceState()}
	}
}

// launchServiceState asks only for rights that every user has.
func launchServiceState() string {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return ""
	}
	defer windows.CloseServiceHandle(manager) //nolint:errcheck // nothing was changed through it
	state := "not installed"
	for _, name := range launchServices {
		var status windows.SERVICE_STATUS
		service, err := windows.OpenService(manager, windows.StringToUTF16Ptr(name), windows.SERVICE_QUERY_STATUS)
		if err == nil {
			err = errors.Join(windows.QueryServiceStatus(service, &status), windows.CloseServiceHandle(service))
		}
		switch {
		case errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST):
		case err != nil:
			state = ""
		case status.CurrentState == windows.SERVICE_RUNNING:
			return "running"
		default:
			state = "stopped"
		}
	}
	return state
}
