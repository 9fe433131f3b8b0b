/* A rank's files: one in JSON when MPI starts, one when it ends, and any timeline. spool.go reads them. */

struct spooled {
	FILE *file;
	char partial[PATH_MAX + 16], path[PATH_MAX];
};

static const char *host_name(void) {
	static char name[256];
	if (!name[0]) gethostname(name, sizeof name - 1);
	return name;
}

/* A rank that cannot write says so and carries on: the program's own work comes first. */
static void complain(const struct spooled *s) {
	fprintf(stderr, "mpibench profile: %s cannot write %s: %s\n", host_name(), s->path, strerror(errno));
}

static char *beside_shim(char path[PATH_MAX], const char *name) {
	const char *shim = this_shim().dli_fname, *slash = strrchr(shim, '/');
	snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash - shim) + 1 : 0, shim, name);
	return path;
}

/* timeline_limit returns how many calls of all ranks a timeline may hold, or 0 if none is wanted. */
static long long timeline_limit(void) {
	char path[PATH_MAX];
	return number_in(beside_shim(path, "timeline-limit"), 0);
}

static FILE *open_spooled(struct spooled *s, const char *suffix) {
	static long long unique; /* containers repeat process numbers */
	struct timespec t;
	if (!unique && !clock_gettime(CLOCK_REALTIME, &t)) unique = t.tv_nsec + 1;
	char name[64];
	snprintf(name, sizeof name, "%d-%d-%lld.%s", world_rank, (int)getpid(), unique, suffix);
	beside_shim(s->path, name);
	snprintf(s->partial, sizeof s->partial, "%s.partial", s->path);
	if (!(s->file = fopen(s->partial, "w"))) complain(s);
	return s->file;
}

static void close_spooled(struct spooled *s) {
	int failed = ferror(s->file);
	if (fclose(s->file) || failed || rename(s->partial, s->path)) complain(s);
}

static void write_first_line(FILE *f, const char *key, const char *text) {
	fprintf(f, ",\"%s\":\"", key);
	for (; *text && *text != '\n'; text++) {
		if (*text == '"' || *text == '\\') fputc('\\', f);
		fputc((unsigned char)*text < ' ' ? ' ' : *text, f);
	}
	fputc('"', f);
}

/* Wrappers for one interface would crash another, so stop before the program has done any work. */
static void refuse_other_interface(void) {
	static int accepted;
	if (__atomic_load_n(&accepted, __ATOMIC_RELAXED)) return;
	const char *interface = loaded_interface();
	if (interface == BUILT_FOR) {
		__atomic_store_n(&accepted, 1, __ATOMIC_RELAXED);
		return;
	}
	struct spooled s;
	if (open_spooled(&s, "refused")) {
		fputs(interface, s.file);
		close_spooled(&s);
	}
	_exit(125);
}

static void write_start(int64_t unix_nanoseconds) {
	static char version[MPI_MAX_LIBRARY_VERSION_STRING + 8192];
	int length;
	REAL(Get_library_version)(version, &length);
	struct spooled s;
	FILE *f = open_spooled(&s, "start");
	if (!f) return;
	fprintf(f, "{\"rank\":%d,\"size\":%d,\"started\":%lld", world_rank, world_size, (long long)unix_nanoseconds);
	write_first_line(f, "host", host_name());
	write_first_line(f, "program", program_invocation_short_name);
	write_first_line(f, "library", version);
	fputs("}\n", f);
	close_spooled(&s);
}

/* Members are written as runs of [first, step, count], since most groups are regular. */
static void write_group(FILE *f, const struct group *g) {
	fprintf(f, "\"%d\":[", g->id);
	for (int i = 0, n; i < g->size; i += n) {
		const int *m = g->members + i;
		int step = i + 1 < g->size ? m[1] - m[0] : 0;
		for (n = 1; i + n < g->size && m[n] - m[n - 1] == step;) n++;
		fprintf(f, "%s[%d,%d,%d]", i ? "," : "", m[0], step, n);
	}
	fputs(g->next ? "]," : "]", f);
}

static void write_usage(FILE *f) {
	fprintf(f, "\"cpu\":%lld,\"queued\":%lld,\"cpus\":[", (long long)cpu_nanoseconds, (long long)queued_nanoseconds);
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed)) CPU_ZERO(&allowed);
	for (int cpu = 0, left = CPU_COUNT(&allowed); left; cpu++)
		if (CPU_ISSET(cpu, &allowed)) fprintf(f, "%d%s", cpu, --left ? "," : "");
	fputs("],\n\"ports\":[", f);
	for (size_t i = 0; i < port_counters.gl_pathc; i++) {
		fprintf(f, "%s{\"rise\":%lld,\"mbit\":%lld", i ? "," : "", port_counts[i], line_rate(port_counters.gl_pathv[i]));
		write_first_line(f, "counter", port_counters.gl_pathv[i]);
		fputc('}', f);
	}
	fputs("],\n", f);
}

/* The file is a header of 64-bit numbers, the slices and then the messages. */
static void write_trace(int64_t began, int64_t ended) {
	struct spooled s;
	if (!open_spooled(&s, "trace")) return;
	int64_t header[] = {began, ended, slice_count, message_count};
	fwrite(header, sizeof header, 1, s.file);
	fwrite(&offset_before, sizeof offset_before, 1, s.file);
	fwrite(&offset_after, sizeof offset_after, 1, s.file);
	fwrite(slices, sizeof *slices, slice_count, s.file);
	fwrite(messages, sizeof *messages, message_count, s.file);
	close_spooled(&s);
}

static void write_end(int64_t wall_nanoseconds) {
	struct spooled s;
	FILE *f = open_spooled(&s, "end");
	if (!f) return;
	fprintf(f, "{\"wall\":%lld,\"rounds\":%lld,\"threads\":%d,", (long long)wall_nanoseconds, (long long)rounds, threads);
	write_usage(f);
	fputs("\"groups\":{", f);
	for (const struct group *g = groups; g; g = g->next) write_group(f, g);
	fputs("},\n\"calls\":[", f);
	for (const struct call *c = calls; c; c = c->next)
		fprintf(f, "{\"name\":\"%s\",\"number\":%d,\"unsized\":%s,\"count\":%lld,\"time_ns\":%lld}%s", c->name, c->number,
			c->unsized ? "true" : "false", (long long)c->count, (long long)c->nanoseconds, c->next ? ",\n" : "");
	fputs("],\n\"bins\":[", f);
	size_t left = bins_used;
	for (const struct bin *b = bins; left; b++)
		if (b->call)
			fprintf(f, "{\"call\":\"%s\",\"group\":%d,\"peer\":%d,\"count\":%lld,\"bytes\":%lld}%s", b->call->name,
				b->group->id, b->peer, (long long)b->count, (long long)b->bytes, --left ? ",\n" : "");
	fputs("]}\n", f);
	close_spooled(&s);
}
