/*
 * Calls that carry a count of elements, written in terms of COUNT, OFFSET and SIZED(name).
 *
 * A message is sized at its sender. A collective's size is what the probe of that name calls its
 * size, taken from arguments that are valid on this rank, with MPI_IN_PLACE too.
 */

/* A call and its twin, which takes a request as well. A collective has a persistent form too. */
#define TWINS(name, twin, params, args, record)    \
	WRAP(SIZED(name), WAITS, params, args, record) \
	WRAP(SIZED(twin), POSTS, (UNPACK params, MPI_Request *r), (UNPACK args, r), record)
#define ALL_FORMS(name, twin, params, args, record) \
	TWINS(name, twin, params, args, record)         \
	PERSISTENT(SIZED(name##_init), params, args, record)

#define MESSAGE record_message(call, group_of(comm), to, tag, bytes_of(n, type))
#define SEND_PARAMS const void *in, COUNT n, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SENDS(name, twin)                                                                            \
	TWINS(name, twin, (SEND_PARAMS), (in, n, type, to, tag, comm), MESSAGE)                          \
	WRAP(SIZED(name##_init), POSTS, (SEND_PARAMS, MPI_Request *r), (in, n, type, to, tag, comm, r), \
		being_made = remember_request(*r, 1); MESSAGE)

SENDS(Send, Isend)
SENDS(Ssend, Issend)
SENDS(Rsend, Irsend)
SENDS(Bsend, Ibsend)

#define RECEIVE_PARAMS void *out, COUNT m, MPI_Datatype outtype, int from, int outtag, MPI_Comm comm
#define RECEIVE_ARGS out, m, outtype, from, outtag, comm
#define RECEIVE receive_from(comm, from, outtag)
#define RECEIVES_NOW(name, params, args, record)                                                  \
	WRAP_TRACED(SIZED(name), WAITS, (UNPACK params, MPI_Status *s), (UNPACK args, s), record, \
		s = watch(1, NULL, s), trace_arrival(RECEIVE, s))
#define RECEIVES_LATER(name, params, args, record) \
	WRAP_TRACED(SIZED(name), POSTS, (UNPACK params, MPI_Request *r), (UNPACK args, r), record, , await_receive(*r, RECEIVE))

RECEIVES_NOW(Recv, (RECEIVE_PARAMS), (RECEIVE_ARGS), )
RECEIVES_LATER(Irecv, (RECEIVE_PARAMS), (RECEIVE_ARGS), )
WRAP(SIZED(Recv_init), POSTS, (RECEIVE_PARAMS, MPI_Request *r), (RECEIVE_ARGS, r), remember_request(*r, 1)->receive = RECEIVE)
WRAP(SIZED(Mrecv), WAITS, (void *out, COUNT m, MPI_Datatype type, MPI_Message *match, MPI_Status *s), (out, m, type, match, s), )
WRAP(SIZED(Imrecv), POSTS, (void *out, COUNT m, MPI_Datatype type, MPI_Message *match, MPI_Request *r), (out, m, type, match, r), )

#define EXCHANGES(RECEIVES, name)                                                                      \
	RECEIVES(name, (const void *in, COUNT n, MPI_Datatype type, int to, int tag, RECEIVE_PARAMS),      \
		(in, n, type, to, tag, RECEIVE_ARGS), MESSAGE)                                                 \
	RECEIVES(name##_replace,                                                                           \
		(void *both, COUNT n, MPI_Datatype type, int to, int tag, int from, int outtag, MPI_Comm comm), \
		(both, n, type, to, tag, from, outtag, comm), MESSAGE)

EXCHANGES(RECEIVES_NOW, Sendrecv)
#if HAS_MPI_4_CALLS
EXCHANGES(RECEIVES_LATER, Isendrecv)
#endif

#define SUM(counts)                                               \
	({                                                            \
		int64_t sum = 0;                                          \
		for (int i = 0; i < group->size; i++) sum += counts[i];   \
		sum;                                                      \
	})
#define MEAN_BYTES(counts, type) (bytes_of(SUM(counts), type) / group->size)

ALL_FORMS(Bcast, Ibcast, (void *both, COUNT n, MPI_Datatype type, int root, MPI_Comm comm), (both, n, type, root, comm),
	COLLECTIVE(bytes_of(n, type)))
ALL_FORMS(Reduce, Ireduce, (const void *in, void *out, COUNT n, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
	(in, out, n, type, op, root, comm), COLLECTIVE(bytes_of(n, type)))
ALL_FORMS(Reduce_scatter, Ireduce_scatter, (const void *in, void *out, const COUNT n[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
	(in, out, n, type, op, comm), COLLECTIVE(bytes_of(SUM(n), type)))

#define REDUCTION(name, twin, elements)                                                                 \
	ALL_FORMS(name, twin, (const void *in, void *out, COUNT n, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
		(in, out, n, type, op, comm), COLLECTIVE(bytes_of(elements, type)))

REDUCTION(Allreduce, Iallreduce, n)
REDUCTION(Scan, Iscan, n)
REDUCTION(Exscan, Iexscan, n)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, (int64_t)n * group->size)

#define IN_BLOCK const void *in, COUNT n, MPI_Datatype type
#define IN_BLOCKS const void *in, const COUNT n[], const OFFSET at[], MPI_Datatype type
#define OUT_BLOCK void *out, COUNT m, MPI_Datatype outtype
#define OUT_BLOCKS void *out, const COUNT m[], const OFFSET outat[], MPI_Datatype outtype

ALL_FORMS(Gather, Igather, (IN_BLOCK, OUT_BLOCK, int root, MPI_Comm comm), (in, n, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? bytes_of(m, outtype) : bytes_of(n, type)))
ALL_FORMS(Gatherv, Igatherv, (IN_BLOCK, OUT_BLOCKS, int root, MPI_Comm comm), (in, n, type, out, m, outat, outtype, root, comm),
	COLLECTIVE(group->self == root ? MEAN_BYTES(m, outtype) : bytes_of(n, type)))
ALL_FORMS(Scatter, Iscatter, (IN_BLOCK, OUT_BLOCK, int root, MPI_Comm comm), (in, n, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? bytes_of(n, type) : bytes_of(m, outtype)))
ALL_FORMS(Scatterv, Iscatterv, (IN_BLOCKS, OUT_BLOCK, int root, MPI_Comm comm), (in, n, at, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? MEAN_BYTES(n, type) : bytes_of(m, outtype)))

#define EVEN(name, twin, record) ALL_FORMS(name, twin, (IN_BLOCK, OUT_BLOCK, MPI_Comm comm), (in, n, type, out, m, outtype, comm), record)
#define UNEVEN_OUT(name, twin, record) \
	ALL_FORMS(name, twin, (IN_BLOCK, OUT_BLOCKS, MPI_Comm comm), (in, n, type, out, m, outat, outtype, comm), record)
#define UNEVEN(name, twin, record) \
	ALL_FORMS(name, twin, (IN_BLOCKS, OUT_BLOCKS, MPI_Comm comm), (in, n, at, type, out, m, outat, outtype, comm), record)
#define TYPED(name, twin, Offset, record)                                                                  \
	ALL_FORMS(name, twin,                                                                                      \
		(const void *in, const COUNT n[], const Offset at[], const MPI_Datatype type[], void *out, const COUNT m[], \
			const Offset outat[], const MPI_Datatype outtype[], MPI_Comm comm),                            \
		(in, n, at, type, out, m, outat, outtype, comm), record)

/* An uneven all-to-all is often sparse, so it counts as a message for each block that is not empty. */
#define BLOCKS_TO_EACH(inbytes, outbytes)                            \
	const struct group *group = group_of(comm);                      \
	for (int i = 0; i < group->size; i++) {                          \
		int64_t bytes = in == MPI_IN_PLACE ? outbytes : inbytes;     \
		if (bytes && i != group->self) record_message(call, group, i, NO_TAG, bytes); \
	}

EVEN(Allgather, Iallgather, COLLECTIVE(bytes_of(m, outtype)))
EVEN(Alltoall, Ialltoall, COLLECTIVE(bytes_of(m, outtype)))
UNEVEN_OUT(Allgatherv, Iallgatherv, COLLECTIVE(MEAN_BYTES(m, outtype)))
UNEVEN(Alltoallv, Ialltoallv, BLOCKS_TO_EACH(bytes_of(n[i], type), bytes_of(m[i], outtype)))
TYPED(Alltoallw, Ialltoallw, OFFSET, BLOCKS_TO_EACH(bytes_of(n[i], type[i]), bytes_of(m[i], outtype[i])))

/* A neighbourhood collective counts as a message to each neighbour that gets any bytes. */
#define BLOCKS_TO_NEIGHBOURS(inbytes)                                                    \
	const struct neighbours *neighbours = neighbours_of(comm);                           \
	for (int i = 0; i < neighbours->count; i++) {                                        \
		int64_t bytes = neighbours->ranks[i] < 0 ? 0 : inbytes;                          \
		if (bytes) record_message(call, group_of(comm), neighbours->ranks[i], NO_TAG, bytes); \
	}

EVEN(Neighbor_allgather, Ineighbor_allgather, BLOCKS_TO_NEIGHBOURS(bytes_of(n, type)))
EVEN(Neighbor_alltoall, Ineighbor_alltoall, BLOCKS_TO_NEIGHBOURS(bytes_of(n, type)))
UNEVEN_OUT(Neighbor_allgatherv, Ineighbor_allgatherv, BLOCKS_TO_NEIGHBOURS(bytes_of(n, type)))
UNEVEN(Neighbor_alltoallv, Ineighbor_alltoallv, BLOCKS_TO_NEIGHBOURS(bytes_of(n[i], type)))
TYPED(Neighbor_alltoallw, Ineighbor_alltoallw, MPI_Aint, BLOCKS_TO_NEIGHBOURS(bytes_of(n[i], type[i])))

/* One-sided calls count as a message to their target, whichever way the bytes go. */
#define TARGET int to, MPI_Aint at, COUNT k, MPI_Datatype fartype
#define ONE_SIDED_MESSAGE record_message(call, group_of_window(w), to, NO_TAG, bytes_of(k, fartype))
#define ONE_SIDED(name, twin, params, args)                    \
	WRAP(SIZED(name), POSTS, params, args, ONE_SIDED_MESSAGE) \
	WRAP(SIZED(twin), POSTS, (UNPACK params, MPI_Request *r), (UNPACK args, r), ONE_SIDED_MESSAGE)

ONE_SIDED(Put, Rput, (IN_BLOCK, TARGET, MPI_Win w), (in, n, type, to, at, k, fartype, w))
ONE_SIDED(Get, Rget, (OUT_BLOCK, TARGET, MPI_Win w), (out, m, outtype, to, at, k, fartype, w))
ONE_SIDED(Accumulate, Raccumulate, (IN_BLOCK, TARGET, MPI_Op op, MPI_Win w), (in, n, type, to, at, k, fartype, op, w))
ONE_SIDED(Get_accumulate, Rget_accumulate, (IN_BLOCK, OUT_BLOCK, TARGET, MPI_Op op, MPI_Win w),
	(in, n, type, out, m, outtype, to, at, k, fartype, op, w))
