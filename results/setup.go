package results

// Setup is how a host looks to a job: its limits, software and clock.
type Setup struct{}
