package interrupt

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestOnlyALaterSignalInsists(t *testing.T) {
	quit := make(chan time.Time, 1)
	ctx := Catch(t.Context(), func(Error) {
		select {
		case quit <- time.Now():
		default:
		}
	})
	EndGracefully(ctx)
	start := time.Now()
	for len(quit) == 0 {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		time.Sleep(echo / 20)
	}
	if after := (<-quit).Sub(start); after < echo || ctx.Err() == nil {
		t.Errorf("it quit after %v, with the context's error %v", after, ctx.Err())
	}
}
