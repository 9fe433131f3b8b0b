/*
 * Comparing each rank's clock with rank 0's, for a timeline. A reply is sent between its question and its arrival,
 * which bounds the offset whatever the delay each way (Cristian, "Probabilistic clock synchronization", 1989).
 */

/* At the time "at" on this rank's clock, that clock was ahead of rank 0's by between least and most. */
struct offset {
	int64_t at, least, most;
};

enum { LEAST_TRIPS = 3, MOST_TRIPS = 30, TRIPS_NANOSECONDS = 10000000, JOIN_SECONDS = 30 };

static MPI_Comm clock_comm;
static struct offset offset_before, offset_after;

/* nap_until leaves the CPU to the ranks that are being timed. It returns 0 if the deadline comes first. */
static int nap_until(MPI_Request *request, int64_t deadline) {
	for (int done = 0; now(CLOCK_MONOTONIC) < deadline; usleep(100)) {
		REAL(Test)(request, &done, MPI_STATUS_IGNORE);
		if (done) return 1;
	}
	return 0;
}

static void tell_the_time(int peer, MPI_Datatype bytes) {
	for (char more = 1; more;) {
		int64_t time = now(CLOCK_MONOTONIC);
		REAL(Send)(&time, sizeof time, bytes, peer, 0, clock_comm);
		REAL(Recv)(&more, 1, bytes, peer, 0, clock_comm, MPI_STATUS_IGNORE);
	}
}

static struct offset ask_the_time(MPI_Datatype bytes) {
	int64_t time;
	MPI_Request turn;
	REAL(Irecv)(&time, sizeof time, bytes, 0, 0, clock_comm, &turn);
	nap_until(&turn, INT64_MAX);
	struct offset found = {now(CLOCK_MONOTONIC), INT64_MIN, INT64_MAX};
	for (int trips = 0;; trips++) {
		int64_t asked = now(CLOCK_MONOTONIC);
		char more = trips < LEAST_TRIPS || (trips < MOST_TRIPS && asked - found.at < TRIPS_NANOSECONDS);
		REAL(Send)(&more, 1, bytes, 0, 0, clock_comm);
		if (!more) return found;
		REAL(Recv)(&time, sizeof time, bytes, 0, 0, clock_comm, MPI_STATUS_IGNORE);
		int64_t answered = now(CLOCK_MONOTONIC);
		if (asked - time > found.least) found.least = asked - time;
		if (answered - time < found.most) found.most = answered - time;
	}
}

/* Every rank must call compare_clocks. They leave it together. */
static struct offset compare_clocks(void) {
	MPI_Datatype bytes = BYTES;
	struct offset found = {now(CLOCK_MONOTONIC), 0, 0};
	if (world_rank > 0) found = ask_the_time(bytes);
	for (int peer = 1; world_rank == 0 && peer < world_size; peer++) tell_the_time(peer, bytes);
	MPI_Request all_done;
	REAL(Ibarrier)(clock_comm, &all_done);
	nap_until(&all_done, INT64_MAX);
	REAL(Barrier)(clock_comm);
	return found;
}

/* A rank that lacks this library would never join, so the others give up before the program has done any work. */
static void open_clocks(void) {
	MPI_Request joined;
	REAL(Comm_idup)(WORLD, &clock_comm, &joined);
	if (!nap_until(&joined, now(CLOCK_MONOTONIC) + JOIN_SECONDS * 1000000000LL))
		die("a timeline needs every rank, and some did not join within 30 s; ",
			"every host must see the --out folder, and the launcher must pass LD_PRELOAD on");
	offset_before = compare_clocks();
}
