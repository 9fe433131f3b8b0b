package transporttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

const (
	rankVariable = "MPIBENCH_CONFORMANCE_RANK"
	memoryBytes  = 20 << 20
	hangLimit    = 3 * time.Minute
)

// message goes either way between the test and a rank.
type message struct {
	Config    transport.Config
	Wait      results.Wait
	Secret    handshake.Secret
	Addresses map[int]transport.Address
	Case      string
	Error     string
	Peer      int
}

type process struct {
	cmd     *exec.Cmd
	orders  *json.Encoder
	answers *json.Decoder
}

type job []*process

// start starts connected ranks, each of which runs the named test.
func start(t *testing.T, test string, ranks int, wait results.Wait) job {
	j, secret := make(job, ranks), handshake.NewSecret()
	for rank := range j {
		j[rank] = startProcess(t, test)
		config := transport.Config{Rank: rank, Ranks: ranks, Sleeps: wait != results.WaitSpin, Timeout: time.Minute}
		j[rank].send(t, message{Config: config, Wait: wait, Secret: secret})
	}
	offers := j.succeed(t)
	for rank, p := range j {
		addresses := map[int]transport.Address{}
		for peer, offer := range offers {
			if peer != rank {
				addresses[peer] = offer.Addresses[rank]
			}
		}
		p.send(t, message{Addresses: addresses})
	}
	j.succeed(t)
	return j
}

func startProcess(t *testing.T, test string) *process {
	cmd, socket, shared, err := sys.StartSelf(sys.Self{
		Args: []string{"-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"},
		Env:  append(os.Environ(), rankVariable+"=1", "GOGC=off"), SharedBytes: engine.PulseBytes,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // a case may have done so
		_ = cmd.Wait()
		socket.Close()
		_ = sys.Unmap(shared)
	})
	if err := socket.SetReadDeadline(time.Now().Add(hangLimit)); err != nil {
		t.Fatal(err)
	}
	return &process{cmd, json.NewEncoder(socket), json.NewDecoder(socket)}
}

func (p *process) send(t *testing.T, m message) {
	if err := p.orders.Encode(m); err != nil {
		t.Fatal(err)
	}
}

func (p *process) receive(t *testing.T) (m message) {
	if err := p.answers.Decode(&m); err != nil {
		t.Fatalf("a rank did not answer: %v", err)
	}
	return m
}

// pass runs a case on every rank.
func (j job) pass(t *testing.T, name string) {
	for _, p := range j {
		p.send(t, message{Case: name})
	}
	j.succeed(t)
}

// succeed gathers the ranks' answers. The first failure ends the test, since the others may be waiting for that rank.
func (j job) succeed(t *testing.T) []message {
	answers, done := make([]message, len(j)), make(chan int, len(j))
	for rank, p := range j {
		go func() {
			if err := p.answers.Decode(&answers[rank]); err != nil {
				answers[rank].Error = "no answer: " + err.Error()
			}
			done <- rank
		}()
	}
	for range j {
		if rank := <-done; answers[rank].Error != "" {
			t.Fatalf("rank %d: %s", rank, answers[rank].Error)
		}
	}
	return answers
}

// serve is a rank's whole life.
func serve(open Open) {
	runtime.LockOSThread()
	test, _, err := sys.Parent()
	if err != nil {
		panic(err)
	}
	orders, answers := json.NewDecoder(test), json.NewEncoder(test)
	var r rank
	for step := 0; ; step++ {
		var order, answer message
		err := orders.Decode(&order)
		if err != nil {
			os.Exit(0)
		}
		switch step {
		case 0:
			answer.Addresses, err = r.open(open, order)
		case 1:
			err = r.transport.Connect(order.Addresses)
		default:
			err = r.runCase(order.Case)
		}
		if err != nil {
			answer.Error, answer.Peer = err.Error(), -1
		}
		if fault, ok := errors.AsType[*transport.PeerError](err); ok {
			answer.Peer = fault.Peer
		}
		_ = answers.Encode(answer) // the test notices silence
	}
}

func (r *rank) open(open Open, order message) (_ map[int]transport.Address, err error) {
	r.Config = order.Config
	r.transport, err = open(transport.Setup{
		Config: r.Config, Hosts: []int{0, 1, 0}[:r.Ranks], Used: new(transport.Used),
		Identity: handshake.Identity{Secret: order.Secret, ID: r.Rank, From: netip.MustParseAddr("127.0.0.1"),
			Device: "lo"},
	})
	if err != nil {
		return nil, err
	}
	r.memory, err = r.transport.Allocate(memoryBytes)
	if err != nil {
		return nil, fmt.Errorf("allocating: %w", err)
	}
	r.engine = engine.New(r.transport, r.memory, order.Wait, new(engine.Pulse))
	var peers []int
	for peer := range r.Ranks {
		if peer != r.Rank {
			peers = append(peers, peer)
		}
	}
	return r.transport.Offer(peers)
}
