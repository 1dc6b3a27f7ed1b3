// A Z3 that goes wrong in the way that $FAKE_Z3 names: as it starts, or whenever the real one has a proof.
// Before it hangs, it writes its process's number to the pipe or file "solver" in the current folder.
#include <cstdlib>
#include <fstream>
#include <string_view>

#include <dlfcn.h>
#include <unistd.h>

namespace {

template <class Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(dlopen("libz3.so.4", RTLD_NOW), name));
}

bool is_mode(std::string_view mode) { return std::getenv("FAKE_Z3") == mode; }

[[noreturn]] void hang() {
    std::ofstream("solver") << getpid() << '\n';
    for (;;) pause();
}

} // namespace

extern "C" {

void Z3_get_version(unsigned* major, unsigned* minor, unsigned* patch, unsigned* revision) {
    if (is_mode("crash-at-start")) std::abort();
    if (is_mode("hang-at-start")) hang();
    *major = *minor = *patch = *revision = 0;
}

void* Z3_mk_config() { return real<void*()>("Z3_mk_config")(); }

void* Z3_mk_context(void* config) { return real<void*(void*)>("Z3_mk_context")(config); }

void Z3_set_error_handler(void* context, void* handler) {
    real<void(void*, void*)>("Z3_set_error_handler")(context, handler);
}

const char* Z3_eval_smtlib2_string(void* context, const char* script) {
    const char* const answer =
        real<const char*(void*, const char*)>("Z3_eval_smtlib2_string")(context, script);
    if (is_mode("honest") || std::string_view(answer) != "unsat\n") return answer;
    if (is_mode("crash")) std::abort();
    if (is_mode("hang")) hang();
    if (is_mode("error")) return "(error \"unknown constant\")\nunsat\n";
    if (is_mode("no-model")) return "sat\n";
    return is_mode("garbage") ? "\xff\x01((( uns" : nullptr;
}

} // extern "C"
