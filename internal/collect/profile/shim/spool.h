/* A rank's files, in JSON: one when MPI starts and one when it ends. spool.go reads them. */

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

static FILE *open_spooled(struct spooled *s, const char *suffix) {
	static long long unique; /* containers repeat process numbers */
	struct timespec t;
	if (!unique && !clock_gettime(CLOCK_REALTIME, &t)) unique = t.tv_nsec + 1;
	const char *shim = this_shim().dli_fname, *slash = strrchr(shim, '/');
	snprintf(s->path, sizeof s->path, "%.*s%d-%d-%lld.%s", slash ? (int)(slash - shim) + 1 : 0, shim,
		world_rank, (int)getpid(), unique, suffix);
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

static void write_end(int64_t wall_nanoseconds) {
	struct spooled s;
	FILE *f = open_spooled(&s, "end");
	if (!f) return;
	fprintf(f, "{\"wall\":%lld,\"rounds\":%lld,\"threads\":%d,\"groups\":{", (long long)wall_nanoseconds, (long long)rounds, threads);
	for (const struct group *g = groups; g; g = g->next) write_group(f, g);
	fputs("},\n\"calls\":[", f);
	for (const struct call *c = calls; c; c = c->next)
		fprintf(f, "{\"name\":\"%s\",\"count\":%lld,\"time_ns\":%lld}%s", c->name, (long long)c->count,
			(long long)c->nanoseconds, c->next ? ",\n" : "");
	fputs("],\n\"bins\":[", f);
	size_t left = bins_used;
	for (const struct bin *b = bins; left; b++)
		if (b->call)
			fprintf(f, "{\"call\":\"%s\",\"group\":%d,\"peer\":%d,\"count\":%lld,\"bytes\":%lld}%s", b->call->name,
				b->group->id, b->peer, (long long)b->count, (long long)b->bytes, --left ? ",\n" : "");
	fputs("]}\n", f);
	close_spooled(&s);
}
