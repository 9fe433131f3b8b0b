<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<task ipm_version="2.0.6" mpi_rank="0" mpi_size="2" >
<job nhosts="2" ntasks="2" >1</job>
<host mach_name="x86_64" >a</host>
<perf wtime="1.00000e+01" mtime="3.00000e+00" ></perf>
<cmdline realpath="/opt/pair" >/opt/pair this&that </cmdline>
<hash nlog="3" nkey="3" >
<hent key="1" call="MPI_Send" bytes="4096" orank="1" region="0" callsite="0" count="50" tid="0" >1.0e+00 1.0e-02 3.0e-02</hent>
<hent key="2" call="MPI_Recv" bytes="4096" orank="1" region="0" callsite="0" count="50" tid="0" >1.0e+00 1.0e-02 3.0e-02</hent>
<hent key="3" call="MPI_Allreduce" bytes="8" orank="0" region="0" callsite="0" count="20" tid="0" >1.0e+00 1.0e-02 9.0e-02</hent>
</hash>
</task>
<task ipm_version="2.0.6" mpi_rank="1" mpi_size="2" >
<job nhosts="2" ntasks="2" >1</job>
<host mach_name="x86_64" >b</host>
<perf wtime="1.00000e+01" mtime="5.00000e+00" ></perf>
<cmdline realpath="/opt/pair" >/opt/pair this&that </cmdline>
<hash nlog="1" nkey="1" >
<hent key="1" call="MPI_Send" bytes="4096" orank="0" region="0" callsite="0" count="50" tid="0" >5.0e+00 1.0e-02 3.0e-01</hent>
</hash>
</task>
</ipm_job_profile>
