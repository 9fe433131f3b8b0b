// MPI.cs says how this is built.
static class Solver {
	static void Main() {
		int flag;
		System.Console.WriteLine("MPI answered " + World.MPI_Initialized(out flag));
	}
}
