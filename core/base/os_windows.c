/* For 64-bit Windows 10 or later, with the Universal C Runtime. See also os_other.c. */
#include "core/base/os.h"

#ifdef _WIN32
#define _CRT_RAND_S
#define WIN32_LEAN_AND_MEAN
#include <locale.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static DWORD pointer_slot;

/* The library stays loaded, since a thread that outlives its call would crash without its code. */
__attribute__((constructor)) static void on_load(void) {
    HMODULE self = NULL;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const char *)&pointer_slot, &self);
    pointer_slot = TlsAlloc();
}

/* A container, or a scheduler, limits a process through its job. */
static size_t within_job_limits(size_t bytes) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return bytes;
    DWORD flags = job.BasicLimitInformation.LimitFlags;
    if (flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) bytes = min(bytes, job.ProcessMemoryLimit);
    if (flags & JOB_OBJECT_LIMIT_JOB_MEMORY) bytes = min(bytes, job.JobMemoryLimit);
    return bytes;
}

dif_os_limits dif_os_read_limits(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    DWORD_PTR ours = 0;
    DWORD_PTR all = 0;
    GlobalMemoryStatusEx(&memory);
    GetProcessAffinityMask(GetCurrentProcess(), &ours, &all);
    /* The mask is 0 for a process that runs on several groups of 64 processors. */
    DWORD cores =
        ours ? (DWORD)__builtin_popcountll(ours) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return (dif_os_limits){within_job_limits(memory.ullTotalPhys),
                           (int)max(1, min(cores, DIF_MAX_THREADS))};
}

double dif_os_seconds(void) {
    LARGE_INTEGER now;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (double)now.QuadPart / (double)frequency.QuadPart;
}

uint64_t dif_os_entropy(void) {
    unsigned low = 0;
    unsigned high = 0;
    if (rand_s(&low) == 0 && rand_s(&high) == 0) return (uint64_t)high << 32 | low;
    return (uint64_t)(dif_os_seconds() * 1e9) ^ (uint64_t)GetCurrentProcessId() << 40;
}

/* isatty would also say yes to NUL. */
bool dif_os_stderr_is_terminal(void) {
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode);
}

typedef struct {
    void *(*run)(void *);
    void *argument;
} thread_start;

static unsigned __stdcall run_thread(void *argument) {
    thread_start start = *(thread_start *)argument;
    free(argument);
    start.run(start.argument);
    return 0;
}

/* A dif_os_thread is the thread's handle. */
bool dif_os_start_thread(dif_os_thread *thread, void *(*run)(void *), void *argument) {
    thread_start *start = malloc(sizeof *start);
    if (!start) return false;
    *start = (thread_start){run, argument};
    *thread = (HANDLE)_beginthreadex(NULL, DIF_STACK_BYTES, run_thread, start,
                                     STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!*thread) free(start);
    return *thread != NULL;
}

bool dif_os_join_soon(dif_os_thread thread) {
    if (WaitForSingleObject(thread, DIF_JOIN_MILLISECONDS) != WAIT_OBJECT_0) return false;
    CloseHandle(thread);
    return true;
}

void dif_os_detach(dif_os_thread thread) {
    CloseHandle(thread);
}

/* Not thread_local, for which GCC allocates on first use, and aborts if it cannot. */
void *dif_os_thread_pointer(void) {
    return TlsGetValue(pointer_slot);
}

bool dif_os_set_thread_pointer(void *pointer) {
    return TlsSetValue(pointer_slot, pointer);
}

void dif_os_yield(void) {
    SwitchToThread();
}

void dif_os_sleep_briefly(void) {
    Sleep(1);
}

typedef struct {
    int mode; /* Whether the thread had a locale of its own. */
    wchar_t name[];
} saved_locale;

void *dif_os_use_c_locale(void) {
    if (strcmp(localeconv()->decimal_point, ".") == 0) return NULL;
    const wchar_t *name = _wsetlocale(LC_NUMERIC, NULL);
    saved_locale *saved = name ? malloc(sizeof *saved + (wcslen(name) + 1) * sizeof *name) : NULL;
    if (!saved) return NULL;
    wcscpy(saved->name, name);
    saved->mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    _wsetlocale(LC_NUMERIC, L"C");
    return saved;
}

void dif_os_restore_locale(void *before) {
    saved_locale *saved = before;
    if (!saved) return;
    _wsetlocale(LC_NUMERIC, saved->name);
    _configthreadlocale(saved->mode);
    free(saved);
}
#endif
