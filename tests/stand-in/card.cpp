// Stands in for NVRTC and the CUDA driver under a launcher, and does run the kernels.
//
// As NVRTC it compiles the CUDA C for the host, with the command in STAND_IN_COMPILER. As the driver it runs the blocks
// of a launch in a shuffled order, and their threads from barrier to barrier in an order that is shuffled each time.
// It refuses what a card would: a module without a context, and work on another stream while one is being captured.

#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

enum Status { SUCCESS = 0, INVALID_VALUE = 1, COMPILATION = 6, NO_CONTEXT = 201, NOT_FOUND = 500, CAPTURING = 900 };
constexpr unsigned MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 1 << 18;

using Kernel = int (*)(void**);

struct Launch {
    Kernel kernel;
    unsigned blocks;
    unsigned threads;
    std::vector<long long> values;
};

struct Program {
    std::string source;
    // The path of the library that stands for its machine code.
    std::string cubin;
};

struct Thread {
    jmp_buf state;
    bool exists;
    bool is_done;
};

extern "C" {
struct {
    unsigned x;
} blockIdx, threadIdx;
}

static bool has_context;
static void* captured_stream;
static std::vector<Launch>* captured;

static std::mt19937 order;
static Thread threads[MOST_THREADS];
static jmp_buf scheduler;
static Kernel running;
static void** running_arguments;

// `_longjmp` changes stacks without a call to the system, which `swapcontext` would make at every barrier.
extern "C" void __syncthreads() {
    if (!_setjmp(threads[threadIdx.x].state)) _longjmp(scheduler, 1);
}

static void serve() {
    for (;;) {
        running(running_arguments);
        threads[threadIdx.x].is_done = true;
        __syncthreads();
    }
}

static void resume(unsigned number) {
    threadIdx.x = number;
    if (_setjmp(scheduler)) return;
    if (threads[number].exists) _longjmp(threads[number].state, 1);
    threads[number].exists = true;
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
    start.uc_link = nullptr;
    makecontext(&start, serve, 0);
    setcontext(&start);
}

static std::vector<unsigned> shuffled(unsigned count) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), order);
    return numbers;
}

// Fails if some threads end while others wait at a barrier.
static Status run(Launch& launch) {
    std::vector<void*> arguments;
    for (long long& value : launch.values) arguments.push_back(&value);
    running = launch.kernel;
    running_arguments = arguments.data();
    for (unsigned block : shuffled(launch.blocks)) {
        blockIdx.x = block;
        unsigned done = 0;
        while (done == 0) {
            for (unsigned number : shuffled(launch.threads)) {
                threads[number].is_done = false;
                resume(number);
                done += threads[number].is_done;
            }
        }
        if (done < launch.threads) return INVALID_VALUE;
    }
    return SUCCESS;
}

extern "C" {

Status nvrtcCreateProgram(Program** program, const char* source, const char*, int headers, char** texts, char** names) {
    *program = new Program{source, ""};
    return headers == 0 && !texts && !names ? SUCCESS : INVALID_VALUE;
}

Status nvrtcCompileProgram(Program* program, int count, const char** options) {
    static int programs;
    std::string stem = "./module" + std::to_string(programs++);
    std::string command = getenv("STAND_IN_COMPILER");
    bool has_architecture = false;
    for (int at = 0; at < count; at++) {
        if (strcmp(options[at], "-arch=sm_80") == 0) {
            has_architecture = true;
        } else {
            command = command + " " + options[at];
        }
    }
    FILE* file = fopen((stem + ".cpp").c_str(), "w");
    fputs(program->source.c_str(), file);
    fclose(file);
    // Macros make the kernels' names, so they are found after preprocessing.
    std::string exports = command + " -E " + stem + ".cpp | grep -ow 'kernel[0-9]\\+' | sed 's/.*/EXPORT(&)/' >" + stem;
    std::string compile = "cat " + stem + ".cpp " + stem + " | " + command + " -shared -fPIC -xc++ - -o " + stem + ".so";
    if (!has_architecture || system((exports + " && " + compile).c_str()) != 0) return COMPILATION;
    program->cubin = stem + ".so";
    return SUCCESS;
}

Status nvrtcGetCUBINSize(Program* program, size_t* size) {
    *size = program->cubin.size() + 1;
    return SUCCESS;
}

Status nvrtcGetCUBIN(Program* program, char* cubin) {
    strcpy(cubin, program->cubin.c_str());
    return SUCCESS;
}

Status cuModuleLoadData(void** module, const char* cubin) {
    if (!has_context) return NO_CONTEXT;
    if (captured) return CAPTURING;
    *module = dlopen(cubin, RTLD_NOW);
    return *module ? SUCCESS : INVALID_VALUE;
}

Status cuModuleGetFunction(void** kernel, void* module, const char* name) {
    if (captured) return CAPTURING;
    *kernel = dlsym(module, (std::string("call_") + name).c_str());
    return *kernel ? SUCCESS : NOT_FOUND;
}

Status cuLaunchKernel(Kernel kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                      unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void* stream, void** arguments,
                      void** extra) {
    bool is_flat = blocks_y == 1 && blocks_z == 1 && threads_y == 1 && threads_z == 1;
    if (!is_flat || blocks == 0 || threads == 0 || threads > MOST_THREADS || shared_bytes || extra) return INVALID_VALUE;
    // The values are copied now, and may be gone by the time of a replay.
    Launch launch{kernel, blocks, threads, {}};
    for (int at = 0; at < kernel(nullptr); at++) launch.values.push_back(*static_cast<long long*>(arguments[at]));
    if (!captured) return run(launch);
    if (stream != captured_stream) return CAPTURING;
    captured->push_back(launch);
    return SUCCESS;
}

// The rest is for the stand-in of torch.

void make_context_current() { has_context = true; }

void* begin_capture(void* stream) {
    captured_stream = stream;
    return captured = new std::vector<Launch>;
}

void end_capture() { captured = nullptr; }

Status replay(std::vector<Launch>* graph) {
    for (Launch& launch : *graph) {
        if (Status status = run(launch)) return status;
    }
    return SUCCESS;
}
}
