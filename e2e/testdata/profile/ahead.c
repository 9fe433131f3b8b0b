/* Runs a command with its monotonic clock 50 ms ahead, in a time namespace. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
	FILE *offsets = unshare(CLONE_NEWTIME) ? NULL : fopen("/proc/self/timens_offsets", "w");
	if (!offsets || fputs("monotonic 0 50000000\n", offsets) < 0 || fclose(offsets)) {
		perror("making a time namespace");
		return 1;
	}
	if (!fork()) execvp(argv[1], argv + 1);
	int status;
	wait(&status);
	return status != 0;
}
