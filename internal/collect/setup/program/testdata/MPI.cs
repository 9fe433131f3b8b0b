// A stand-in for MPI.NET, which calls its library under the name that Windows gives it.
//
//   mcs -target:library MPI.cs
//   mcs -reference:MPI.dll Solver.cs
using System.Runtime.InteropServices;

public static class World {
	[DllImport("msmpi.dll")] public static extern int MPI_Initialized(out int flag);
	[DllImport("kernel32.dll")] public static extern int GetTickCount();
}
