// Go's runtime does not start without bcryptprimitives.dll, which Wine 8.0 lacks. This stands in for it.
// As every Go program loads it, it also mends two answers of Wine's that break os.RemoveAll and UDP sockets.

#include <winsock2.h>
#include <winternl.h>

#define STATUS_NOT_IMPLEMENTED ((NTSTATUS)0xC0000002)
#define STATUS_NOT_SUPPORTED ((NTSTATUS)0xC00000BB)
#define UDP_NETRESET 0x9800000F

BOOLEAN NTAPI SystemFunction036(PVOID, ULONG); // RtlGenRandom

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T n) { return SystemFunction036(to, n); }

// Go falls back to an older way of deleting a file only if the newer one is "not supported".
static NTSTATUS set_information(HANDLE file, void *io, void *information, ULONG size, int class) {
	NTSTATUS status = NtSetInformationFile(file, io, information, size, class);
	return status == STATUS_NOT_IMPLEMENTED ? STATUS_NOT_SUPPORTED : status;
}

static int control(SOCKET s, DWORD code, void *in, DWORD n, void *out, DWORD m, DWORD *got, void *overlap, void *done) {
	return code == UDP_NETRESET ? 0 : WSAIoctl(s, code, in, n, out, m, got, overlap, done);
}

static void *find(HMODULE dll, const char *name) {
	if (HIWORD(name) && !strcmp(name, "NtSetInformationFile")) return set_information;
	if (HIWORD(name) && !strcmp(name, "WSAIoctl")) return control;
	return GetProcAddress(dll, name);
}

// DllMain puts find in place of GetProcAddress, through which Go reaches every call.
BOOL WINAPI DllMain(HINSTANCE self, DWORD why, void *unused) {
	char *exe = (char *)GetModuleHandleA(0);
	IMAGE_NT_HEADERS *nt = (void *)(exe + ((IMAGE_DOS_HEADER *)exe)->e_lfanew);
	IMAGE_DATA_DIRECTORY imports = nt->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
	void **slot = (void *)(exe + imports.VirtualAddress), *ours = find;
	for (int k = 0; why == DLL_PROCESS_ATTACH && k < imports.Size / sizeof *slot; k++)
		if (slot[k] == GetProcAddress) WriteProcessMemory(GetCurrentProcess(), &slot[k], &ours, sizeof ours, 0);
	return TRUE;
}
