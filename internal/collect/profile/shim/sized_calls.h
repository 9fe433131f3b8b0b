/*
 * Calls that carry a count of elements, written in terms of COUNT, OFFSET and SIZED(name).
 *
 * A message is sized at its sender. A collective's size is what the probe of that name calls its
 * size, taken from arguments that are valid on this rank, with MPI_IN_PLACE too.
 */

#define UNPACK(...) __VA_ARGS__

/* A call and its twin, which takes a request as well. */
#define TWINS(name, twin, params, args, record)    \
	WRAP(SIZED(name), WAITS, params, args, record) \
	WRAP(SIZED(twin), POSTS, (UNPACK params, MPI_Request *r), (UNPACK args, r), record)

#define MESSAGE tally_message(call, group_of(comm), to, bytes_of(n, type))
#define SEND_PARAMS const void *in, COUNT n, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SENDS(name, twin, persistent)                                                                  \
	TWINS(name, twin, (SEND_PARAMS), (in, n, type, to, tag, comm), MESSAGE)                            \
	WRAP(SIZED(persistent), POSTS, (SEND_PARAMS, MPI_Request *r), (in, n, type, to, tag, comm, r), \
		remember_request(*r, call, group_of(comm), to, bytes_of(n, type)))

SENDS(Send, Isend, Send_init)
SENDS(Ssend, Issend, Ssend_init)
SENDS(Rsend, Irsend, Rsend_init)
SENDS(Bsend, Ibsend, Bsend_init)

#define RECEIVE_PARAMS void *out, COUNT m, MPI_Datatype outtype, int from, int outtag, MPI_Comm comm
#define RECEIVE_ARGS out, m, outtype, from, outtag, comm
WRAP(SIZED(Recv), WAITS, (RECEIVE_PARAMS, MPI_Status *s), (RECEIVE_ARGS, s), )
WRAP(SIZED(Irecv), POSTS, (RECEIVE_PARAMS, MPI_Request *r), (RECEIVE_ARGS, r), )
WRAP(SIZED(Recv_init), POSTS, (RECEIVE_PARAMS, MPI_Request *r), (RECEIVE_ARGS, r), )
WRAP(SIZED(Mrecv), WAITS, (void *out, COUNT m, MPI_Datatype type, MPI_Message *match, MPI_Status *s), (out, m, type, match, s), )
WRAP(SIZED(Imrecv), POSTS, (void *out, COUNT m, MPI_Datatype type, MPI_Message *match, MPI_Request *r), (out, m, type, match, r), )

#define EXCHANGES(name, replacing, manner, Last)                                                                     \
	WRAP(SIZED(name), manner, (const void *in, COUNT n, MPI_Datatype type, int to, int tag, RECEIVE_PARAMS, Last *last), \
		(in, n, type, to, tag, RECEIVE_ARGS, last), MESSAGE)                                                         \
	WRAP(SIZED(replacing), manner,                                                                                   \
		(void *both, COUNT n, MPI_Datatype type, int to, int tag, int from, int outtag, MPI_Comm comm, Last *last),  \
		(both, n, type, to, tag, from, outtag, comm, last), MESSAGE)

EXCHANGES(Sendrecv, Sendrecv_replace, WAITS, MPI_Status)
#if MPI_VERSION >= 4
EXCHANGES(Isendrecv, Isendrecv_replace, POSTS, MPI_Request)
#endif

#define SUM(counts)                                               \
	({                                                            \
		int64_t sum = 0;                                          \
		for (int i = 0; i < group->size; i++) sum += counts[i];   \
		sum;                                                      \
	})
#define MEAN_BYTES(counts, type) (bytes_of(SUM(counts), type) / group->size)

TWINS(Bcast, Ibcast, (void *both, COUNT n, MPI_Datatype type, int root, MPI_Comm comm), (both, n, type, root, comm),
	COLLECTIVE(bytes_of(n, type)))
TWINS(Reduce, Ireduce, (const void *in, void *out, COUNT n, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
	(in, out, n, type, op, root, comm), COLLECTIVE(bytes_of(n, type)))
TWINS(Reduce_scatter, Ireduce_scatter, (const void *in, void *out, const COUNT n[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
	(in, out, n, type, op, comm), COLLECTIVE(bytes_of(SUM(n), type)))

#define REDUCTION(name, twin, elements)                                                                 \
	TWINS(name, twin, (const void *in, void *out, COUNT n, MPI_Datatype type, MPI_Op op, MPI_Comm comm), \
		(in, out, n, type, op, comm), COLLECTIVE(bytes_of(elements, type)))

REDUCTION(Allreduce, Iallreduce, n)
REDUCTION(Scan, Iscan, n)
REDUCTION(Exscan, Iexscan, n)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, (int64_t)n * group->size)

#define IN_BLOCK const void *in, COUNT n, MPI_Datatype type
#define IN_BLOCKS const void *in, const COUNT n[], const OFFSET at[], MPI_Datatype type
#define OUT_BLOCK void *out, COUNT m, MPI_Datatype outtype
#define OUT_BLOCKS void *out, const COUNT m[], const OFFSET outat[], MPI_Datatype outtype

TWINS(Gather, Igather, (IN_BLOCK, OUT_BLOCK, int root, MPI_Comm comm), (in, n, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? bytes_of(m, outtype) : bytes_of(n, type)))
TWINS(Gatherv, Igatherv, (IN_BLOCK, OUT_BLOCKS, int root, MPI_Comm comm), (in, n, type, out, m, outat, outtype, root, comm),
	COLLECTIVE(group->self == root ? MEAN_BYTES(m, outtype) : bytes_of(n, type)))
TWINS(Scatter, Iscatter, (IN_BLOCK, OUT_BLOCK, int root, MPI_Comm comm), (in, n, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? bytes_of(n, type) : bytes_of(m, outtype)))
TWINS(Scatterv, Iscatterv, (IN_BLOCKS, OUT_BLOCK, int root, MPI_Comm comm), (in, n, at, type, out, m, outtype, root, comm),
	COLLECTIVE(group->self == root ? MEAN_BYTES(n, type) : bytes_of(m, outtype)))

#define EVEN(name, twin, record) TWINS(name, twin, (IN_BLOCK, OUT_BLOCK, MPI_Comm comm), (in, n, type, out, m, outtype, comm), record)
#define UNEVEN_OUT(name, twin, record) \
	TWINS(name, twin, (IN_BLOCK, OUT_BLOCKS, MPI_Comm comm), (in, n, type, out, m, outat, outtype, comm), record)
#define UNEVEN(name, twin, record) \
	TWINS(name, twin, (IN_BLOCKS, OUT_BLOCKS, MPI_Comm comm), (in, n, at, type, out, m, outat, outtype, comm), record)
#define TYPED(name, twin, Offset, record)                                                                  \
	TWINS(name, twin,                                                                                      \
		(const void *in, const COUNT n[], const Offset at[], const MPI_Datatype type[], void *out, const COUNT m[], \
			const Offset outat[], const MPI_Datatype outtype[], MPI_Comm comm),                            \
		(in, n, at, type, out, m, outat, outtype, comm), record)

/* An uneven all-to-all is often sparse, so it counts as a message for each block that is not empty. */
#define BLOCKS_TO_EACH(inbytes, outbytes)                            \
	const struct group *group = group_of(comm);                      \
	for (int i = 0; i < group->size; i++) {                          \
		int64_t bytes = in == MPI_IN_PLACE ? outbytes : inbytes;     \
		if (bytes && i != group->self) tally_message(call, group, i, bytes); \
	}

EVEN(Allgather, Iallgather, COLLECTIVE(bytes_of(m, outtype)))
EVEN(Alltoall, Ialltoall, COLLECTIVE(bytes_of(m, outtype)))
UNEVEN_OUT(Allgatherv, Iallgatherv, COLLECTIVE(MEAN_BYTES(m, outtype)))
UNEVEN(Alltoallv, Ialltoallv, BLOCKS_TO_EACH(bytes_of(n[i], type), bytes_of(m[i], outtype)))
TYPED(Alltoallw, Ialltoallw, OFFSET, BLOCKS_TO_EACH(bytes_of(n[i], type[i]), bytes_of(m[i], outtype[i])))

EVEN(Neighbor_allgather, Ineighbor_allgather, )
EVEN(Neighbor_alltoall, Ineighbor_alltoall, )
UNEVEN_OUT(Neighbor_allgatherv, Ineighbor_allgatherv, )
UNEVEN(Neighbor_alltoallv, Ineighbor_alltoallv, )
TYPED(Neighbor_alltoallw, Ineighbor_alltoallw, MPI_Aint, )

/* One-sided calls count as a message to their target, whichever way the bytes go. */
#define TARGET int to, MPI_Aint at, COUNT k, MPI_Datatype fartype
#define ONE_SIDED_MESSAGE tally_message(call, group_of_window(w), to, bytes_of(k, fartype))
#define ONE_SIDED(name, twin, params, args)                    \
	WRAP(SIZED(name), POSTS, params, args, ONE_SIDED_MESSAGE) \
	WRAP(SIZED(twin), POSTS, (UNPACK params, MPI_Request *r), (UNPACK args, r), ONE_SIDED_MESSAGE)

ONE_SIDED(Put, Rput, (IN_BLOCK, TARGET, MPI_Win w), (in, n, type, to, at, k, fartype, w))
ONE_SIDED(Get, Rget, (OUT_BLOCK, TARGET, MPI_Win w), (out, m, outtype, to, at, k, fartype, w))
ONE_SIDED(Accumulate, Raccumulate, (IN_BLOCK, TARGET, MPI_Op op, MPI_Win w), (in, n, type, to, at, k, fartype, op, w))
ONE_SIDED(Get_accumulate, Rget_accumulate, (IN_BLOCK, OUT_BLOCK, TARGET, MPI_Op op, MPI_Win w),
	(in, n, type, out, m, outtype, to, at, k, fartype, op, w))
