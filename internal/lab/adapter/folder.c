// The folder that the processes of a test share: settings, the network, and the log.
#include "adapter.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>

#define DEFAULT(name, value) .name = value,
struct settings settings = {SETTINGS(DEFAULT)};
struct network *network;
static int liveness;

// in_folder returns a path that holds until the thread's next call.
const char *in_folder(const char *format, ...) {
	static _Thread_local char path[PATH_MAX];
	const char *folder = getenv("ADAPTER_FOLDER");
	int length = snprintf(path, sizeof path, "%s/", folder ? folder : "/var/tmp/adapter");
	va_list args;
	va_start(args, format);
	vsnprintf(path + length, sizeof path - length, format, args);
	va_end(args);
	return path;
}

void note(const char *format, ...) {
	FILE *log = fopen(in_folder("log"), "ae");
	if (!log)
		return;
	va_list args;
	va_start(args, format);
	vfprintf(log, format, args);
	va_end(args);
	fputc('\n', log);
	fclose(log);
}

void die(const char *format, ...) {
	va_list args;
	va_start(args, format);
	fputs("stand-in adapter: ", stderr);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(99);
}

// map_file shares a file. If over is set, the file takes the place and the contents of that memory.
void *map_file(const char *path, size_t length, void *over) {
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0 || ftruncate(fd, length) != 0 || (over && pwrite(fd, over, length, 0) != (ssize_t)length))
		die("%s: %m", path);
	void *memory = mmap(over, length, PROT_READ | PROT_WRITE, MAP_SHARED | (over ? MAP_FIXED : 0), fd, 0);
	if (memory == MAP_FAILED)
		die("mapping %s: %m", path);
	close(fd);
	return memory;
}

static void set(const char *key, double number) {
#define SET(name, value) \
	if (strcmp(key, #name) == 0) { \
		settings.name = number; \
		return; \
	}
	SETTINGS(SET)
	die("no setting is called %s", key);
}

static void read_settings(const char *path) {
	FILE *file = fopen(path, "re");
	if (!file)
		return;
	char key[32];
	double number;
	while (fscanf(file, " %31[^=]=%lf", key, &number) == 2)
		set(key, number);
	fclose(file);
}

void join_network(void) {
	char host[HOST_NAME_MAX + 1];
	gethostname(host, sizeof host);
	read_settings(in_folder("settings"));
	read_settings(in_folder("settings.%s", host));
	network = map_file(in_folder("network"), sizeof *network, NULL);
	liveness = open(in_folder("network"), O_RDWR | O_CLOEXEC);
}

// A process locks one byte for each of its queue pairs. The kernel releases them however the process ends.
static struct flock byte_of(unsigned queue_pair) {
	return (struct flock){.l_type = F_WRLCK, .l_start = queue_pair, .l_len = 1};
}

void mark_alive(unsigned queue_pair) {
	struct flock byte = byte_of(queue_pair);
	if (fcntl(liveness, F_SETLK, &byte) != 0)
		die("locking the network's file: %m");
}

// A query of this kind also sees the locks of the calling process.
bool is_alive(unsigned queue_pair) {
	struct flock byte = byte_of(queue_pair);
	return fcntl(liveness, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}
