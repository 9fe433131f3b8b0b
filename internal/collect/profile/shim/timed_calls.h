/* Calls that carry no count of elements. */

#define TIMED(name, params, args) WRAP(name, WAITS, params, args, )

/* Arguments mean something else between two groups, so such a collective is timed but not sized. */
#define COLLECTIVE(bytes)                                                                                 \
	const struct group *group = group_of(comm);                                                           \
	if (group->self != MPI_UNDEFINED) record_transfer(&(struct transfer){call, group, ALL_MEMBERS, NO_TAG, bytes}); \
	else record_unsized(call)

WRAP(Barrier, WAITS, (MPI_Comm comm), (comm), COLLECTIVE(0))
WRAP(Ibarrier, POSTS, (MPI_Comm comm, MPI_Request *r), (comm, r), COLLECTIVE(0))
PERSISTENT(Barrier_init, (MPI_Comm comm), (comm), COLLECTIVE(0))
WRAP(Start, POSTS, (MPI_Request *r), (r), record_starts(call, 1, r))
WRAP(Startall, POSTS, (int n, MPI_Request r[]), (n, r), record_starts(call, n, r))
WRAP(Cancel, POSTS, (MPI_Request *r), (r), has_cancelled = 1)

/* A call that may complete n requests r, with their statuses in s. */
#define COMPLETES(name, params, args, n, after) WRAP_TRACED(name, WAITS, params, args, , s = watch(n, r, s), after)

COMPLETES(Wait, (MPI_Request *r, MPI_Status *s), (r, s), 1, trace_completion(0, s))
COMPLETES(Waitall, (int n, MPI_Request r[], MPI_Status s[]), (n, r, s), n, trace_completions(n, NULL, s))
COMPLETES(Waitany, (int n, MPI_Request r[], int *i, MPI_Status *s), (n, r, i, s), n, trace_completion(*i, s))
COMPLETES(Waitsome, (int n, MPI_Request r[], int *done, int i[], MPI_Status s[]), (n, r, done, i, s), n,
	trace_completions(*done, i, s))
COMPLETES(Test, (MPI_Request *r, int *flag, MPI_Status *s), (r, flag, s), 1, if (*flag) trace_completion(0, s))
COMPLETES(Testall, (int n, MPI_Request r[], int *flag, MPI_Status s[]), (n, r, flag, s), n,
	if (*flag) trace_completions(n, NULL, s))
COMPLETES(Testany, (int n, MPI_Request r[], int *i, int *flag, MPI_Status *s), (n, r, i, flag, s), n,
	if (*flag) trace_completion(*i, s))
COMPLETES(Testsome, (int n, MPI_Request r[], int *done, int i[], MPI_Status s[]), (n, r, done, i, s), n,
	trace_completions(*done, i, s))
TIMED(Request_get_status, (MPI_Request r, int *flag, MPI_Status *s), (r, flag, s))
WRAP_TRACED(Probe, WAITS, (int from, int tag, MPI_Comm comm, MPI_Status *s), (from, tag, comm, s), ,
	s = watch(1, NULL, s), trace_sighting(PROBED, receive_from(comm, from, tag), s))
TIMED(Iprobe, (int from, int tag, MPI_Comm comm, int *flag, MPI_Status *s), (from, tag, comm, flag, s))

/* A matched probe takes its message, so the message arrives there. */
WRAP_TRACED(Mprobe, WAITS, (int from, int tag, MPI_Comm comm, MPI_Message *m, MPI_Status *s), (from, tag, comm, m, s), ,
	s = watch(1, NULL, s), trace_arrival(receive_from(comm, from, tag), s))
WRAP_TRACED(Improbe, WAITS, (int from, int tag, MPI_Comm comm, int *flag, MPI_Message *m, MPI_Status *s),
	(from, tag, comm, flag, m, s), , s = watch(1, NULL, s), if (*flag) trace_arrival(receive_from(comm, from, tag), s))

TIMED(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
TIMED(Comm_create, (MPI_Comm comm, MPI_Group g, MPI_Comm *made), (comm, g, made))
TIMED(Comm_create_group, (MPI_Comm comm, MPI_Group g, int tag, MPI_Comm *made), (comm, g, tag, made))
TIMED(Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *made), (comm, colour, key, made))
TIMED(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *made), (comm, kind, key, info, made))
TIMED(Cart_create, (MPI_Comm comm, int n, const int dims[], const int periodic[], int reorder, MPI_Comm *made),
	(comm, n, dims, periodic, reorder, made))
TIMED(Cart_sub, (MPI_Comm comm, const int keep[], MPI_Comm *made), (comm, keep, made))
TIMED(Intercomm_create, (MPI_Comm comm, int leader, MPI_Comm via, int other, int tag, MPI_Comm *made),
	(comm, leader, via, other, tag, made))

TIMED(Win_create, (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *w), (base, size, unit, info, comm, w))
TIMED(Win_allocate, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *w), (size, unit, info, comm, base, w))
TIMED(Win_free, (MPI_Win *w), (w))
TIMED(Win_fence, (int mode, MPI_Win w), (mode, w))
TIMED(Win_start, (MPI_Group g, int mode, MPI_Win w), (g, mode, w))
TIMED(Win_post, (MPI_Group g, int mode, MPI_Win w), (g, mode, w))
TIMED(Win_complete, (MPI_Win w), (w))
TIMED(Win_wait, (MPI_Win w), (w))
TIMED(Win_lock, (int kind, int to, int mode, MPI_Win w), (kind, to, mode, w))
TIMED(Win_lock_all, (int mode, MPI_Win w), (mode, w))
TIMED(Win_unlock, (int to, MPI_Win w), (to, w))
TIMED(Win_unlock_all, (MPI_Win w), (w))
TIMED(Win_flush, (int to, MPI_Win w), (to, w))
TIMED(Win_flush_all, (MPI_Win w), (w))
TIMED(Win_flush_local, (int to, MPI_Win w), (to, w))
TIMED(Win_flush_local_all, (MPI_Win w), (w))

WRAP(Fetch_and_op, POSTS, (const void *in, void *out, MPI_Datatype type, int to, MPI_Aint at, MPI_Op op, MPI_Win w),
	(in, out, type, to, at, op, w), record_message(call, group_of_window(w), to, NO_TAG, bytes_of(1, type)))
WRAP(Compare_and_swap, POSTS, (const void *in, const void *old, void *out, MPI_Datatype type, int to, MPI_Aint at, MPI_Win w),
	(in, old, out, type, to, at, w), record_message(call, group_of_window(w), to, NO_TAG, bytes_of(1, type)))
