/* The ranks that a neighbourhood collective sends to, in the order of its blocks. */

struct neighbours {
	int count;
	int ranks[]; /* MPI_PROC_NULL at the edge of a grid */
};

static int neighbours_key;

static int neighbours_copied(MPI_Comm comm, int key, void *state, void *from, void *to, int *keep) {
	*keep = 0;
	return MPI_SUCCESS;
}

static int neighbours_freed(MPI_Comm comm, int key, void *neighbours, void *state) {
	free(neighbours);
	return MPI_SUCCESS;
}

static struct neighbours *new_neighbours(int count) {
	struct neighbours *made = zeroed(1, sizeof *made + count * sizeof(int));
	made->count = count;
	return made;
}

static struct neighbours *look_up_neighbours(MPI_Comm comm) {
	int topology, count, sources, weighted;
	struct neighbours *found;
	REAL(Topo_test)(comm, &topology);
	if (topology == MPI_CART) {
		REAL(Cartdim_get)(comm, &count);
		found = new_neighbours(2 * count);
		for (int i = 0; i < count; i++) REAL(Cart_shift)(comm, i, 1, &found->ranks[2 * i], &found->ranks[2 * i + 1]);
	} else if (topology == MPI_GRAPH) {
		REAL(Graph_neighbors_count)(comm, group_of(comm)->self, &count);
		found = new_neighbours(count);
		REAL(Graph_neighbors)(comm, group_of(comm)->self, count, found->ranks);
	} else {
		REAL(Dist_graph_neighbors_count)(comm, &sources, &count, &weighted);
		found = new_neighbours(count);
		int *unused = zeroed(2 * sources + count + 1, sizeof(int));
		REAL(Dist_graph_neighbors)(comm, sources, unused, unused + sources, count, found->ranks, unused + 2 * sources);
		free(unused);
	}
	return found;
}

static const struct neighbours *neighbours_of(MPI_Comm comm) {
	struct neighbours *neighbours;
	int found;
	REAL(Comm_get_attr)(comm, neighbours_key, &neighbours, &found);
	if (!found) {
		neighbours = look_up_neighbours(comm);
		REAL(Comm_set_attr)(comm, neighbours_key, neighbours);
	}
	return neighbours;
}

static void open_neighbours(void) {
	REAL(Comm_create_keyval)(neighbours_copied, neighbours_freed, &neighbours_key, NULL);
}
