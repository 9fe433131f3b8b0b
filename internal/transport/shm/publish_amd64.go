package shm

// publish stores a value after all earlier loads and stores. x86 keeps that order by itself,
// and an atomic store would stall until the other CPU had given up the line.
// It is a call so that the compiler keeps the order too.
//
//go:noinline
func publish(at *uint64, value uint64) { *at = value }

// pause tells the CPU that this is a polling loop, so that it does not run ahead with loads that it must then undo.
func pause()
