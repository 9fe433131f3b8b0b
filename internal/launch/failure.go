package launch

// LauncherError is a failure of the launcher or the batch system, and so no evidence against any host.
//
// Start returns one if the launcher refuses to start anything. A Link has one if the launcher gave up
// before that process started, and a Link's Conn returns one from Read once the job has been cancelled.
type LauncherError struct {
	Err error
}

func (e *LauncherError) Error() string { return e.Err.Error() }
func (e *LauncherError) Unwrap() error { return e.Err }
