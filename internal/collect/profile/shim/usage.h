/* What a rank and its host used while MPI ran: CPU time, and the bytes that each port sent. */

/* Returns the number at a place among those on the file's first line, or 0. */
static long long number_in(const char *path, int place) {
	long long numbers[2] = {0, 0};
	FILE *f = fopen(path, "r");
	if (!f) return 0;
	int found = fscanf(f, "%lld %lld", &numbers[0], &numbers[1]);
	fclose(f);
	return found > place ? numbers[place] : 0;
}

/* Each holds its value at the start, and after the second read_usage its rise. */
static int64_t cpu_nanoseconds, queued_nanoseconds;
static long long *port_counts;
static glob_t port_counters;

static void read_usage(void) {
	cpu_nanoseconds = now(CLOCK_PROCESS_CPUTIME_ID) - cpu_nanoseconds;
	queued_nanoseconds = number_in("/proc/self/schedstat", 1) - queued_nanoseconds;
	for (size_t i = 0; i < port_counters.gl_pathc; i++)
		port_counts[i] = number_in(port_counters.gl_pathv[i], 0) - port_counts[i];
}

static void open_usage(void) {
	glob("/sys/class/{net/*/statistics/tx_bytes,infiniband/*/ports/*/{counters/port_xmit_data,hw_counters/tx_bytes}}",
		GLOB_BRACE, NULL, &port_counters);
	port_counts = zeroed(port_counters.gl_pathc, sizeof *port_counts);
	read_usage();
}

/* line_rate returns that of a counter's port in Mbit/s, or 0 if it has no wire of its own. */
static long long line_rate(const char *counter) {
	char port[PATH_MAX], path[PATH_MAX + 8];
	snprintf(port, sizeof port, "%s", counter);
	*strrchr(port, '/') = 0;
	*strrchr(port, '/') = 0;
	snprintf(path, sizeof path, "%s/rate", port);
	if (!access(path, F_OK)) return 1000 * number_in(path, 0);
	snprintf(path, sizeof path, "%s/device", port);
	if (access(path, F_OK)) return 0;
	snprintf(path, sizeof path, "%s/speed", port);
	return number_in(path, 0);
}
