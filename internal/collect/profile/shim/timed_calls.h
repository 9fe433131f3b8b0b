/* Calls that carry no count of elements. */

#define TIMED(name, params, args) WRAP(name, WAITS, params, args, )

/* Arguments mean something else between two groups, so such a collective is timed but not sized. */
#define COLLECTIVE(bytes)                       \
	const struct group *group = group_of(comm); \
	if (group->self != MPI_UNDEFINED) tally(call, group, ALL_MEMBERS, bytes)

WRAP(Barrier, WAITS, (MPI_Comm comm), (comm), COLLECTIVE(0))
WRAP(Ibarrier, POSTS, (MPI_Comm comm, MPI_Request *r), (comm, r), COLLECTIVE(0))
WRAP(Start, POSTS, (MPI_Request *r), (r), tally_starts(1, r))
WRAP(Startall, POSTS, (int n, MPI_Request r[]), (n, r), tally_starts(n, r))

TIMED(Wait, (MPI_Request *r, MPI_Status *s), (r, s))
TIMED(Waitall, (int n, MPI_Request r[], MPI_Status s[]), (n, r, s))
TIMED(Waitany, (int n, MPI_Request r[], int *i, MPI_Status *s), (n, r, i, s))
TIMED(Waitsome, (int n, MPI_Request r[], int *done, int i[], MPI_Status s[]), (n, r, done, i, s))
TIMED(Test, (MPI_Request *r, int *flag, MPI_Status *s), (r, flag, s))
TIMED(Testall, (int n, MPI_Request r[], int *flag, MPI_Status s[]), (n, r, flag, s))
TIMED(Testany, (int n, MPI_Request r[], int *i, int *flag, MPI_Status *s), (n, r, i, flag, s))
TIMED(Testsome, (int n, MPI_Request r[], int *done, int i[], MPI_Status s[]), (n, r, done, i, s))
TIMED(Request_get_status, (MPI_Request r, int *flag, MPI_Status *s), (r, flag, s))
TIMED(Probe, (int from, int tag, MPI_Comm comm, MPI_Status *s), (from, tag, comm, s))
TIMED(Iprobe, (int from, int tag, MPI_Comm comm, int *flag, MPI_Status *s), (from, tag, comm, flag, s))
TIMED(Mprobe, (int from, int tag, MPI_Comm comm, MPI_Message *m, MPI_Status *s), (from, tag, comm, m, s))
TIMED(Improbe, (int from, int tag, MPI_Comm comm, int *flag, MPI_Message *m, MPI_Status *s), (from, tag, comm, flag, m, s))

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
	(in, out, type, to, at, op, w), tally_message(call, group_of_window(w), to, bytes_of(1, type)))
WRAP(Compare_and_swap, POSTS, (const void *in, const void *old, void *out, MPI_Datatype type, int to, MPI_Aint at, MPI_Win w),
	(in, old, out, type, to, at, w), tally_message(call, group_of_window(w), to, bytes_of(1, type)))
