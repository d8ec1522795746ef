/* Makes PoCL 3.1 build programs sooner, and to the same bytes, which test_pocl.py checks.
 *
 * A process's first build has LLVM parse all of PoCL's built-in functions, which takes most of the
 * build's time, though PoCL then copies only the few that it looks up by name. This library stands
 * in for the driver (see support/pocl.py), links to it, and has each function parsed on being
 * looked up.
 *
 * LLVM's C interface cannot do all that, so four C++ functions go by their mangled names. Each
 * takes first the place for its result, if that is an object, and a StringRef as two arguments. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define PARSE_FILE                                                                                 \
    "_ZN4llvm11parseIRFileENS_9StringRefERNS_12SMDiagnosticERNS_11LLVMContextENS_12function_refIF" \
    "NS_8OptionalINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEES0_EEE"
#define OPEN_FILE                                                                                  \
    "_ZN4llvm19getLazyIRFileModuleENS_9StringRefERNS_12SMDiagnosticERNS_11LLVMContextEb"
#define GET_FUNCTION "_ZNK4llvm6Module11getFunctionENS_9StringRefE"
#define MATERIALIZE "_ZN4llvm11GlobalValue11materializeEv"

typedef struct callback {
    void *function, *data;
} callback;

void **parse_file(void **module, const char *path, size_t length, void *diagnostic, void *context,
                  callback layout) __asm__(PARSE_FILE);
void **open_file(void **module, const char *path, size_t length, void *diagnostic, void *context,
                 bool lazy_metadata) __asm__(OPEN_FILE);
void *get_function(void *module, const char *name, size_t length) __asm__(GET_FUNCTION);
void **materialize(void **error, void *function) __asm__(MATERIALIZE);

void *LLVMGetFirstBasicBlock(void *function);
void *LLVMGetNextBasicBlock(void *block);
void *LLVMGetFirstInstruction(void *block);
void *LLVMGetNextInstruction(void *instruction);
void *LLVMIsACallInst(void *value);
void *LLVMGetCalledValue(void *call);
void *LLVMIsAFunction(void *value);

static void *_Atomic builtins;
static __typeof__(parse_file) *llvm_parse_file;
static __typeof__(get_function) *llvm_get_function;

__attribute__((constructor)) static void find_originals(void)
{
    llvm_parse_file = dlsym(RTLD_NEXT, PARSE_FILE);
    llvm_get_function = dlsym(RTLD_NEXT, GET_FUNCTION);
}

static void parse_with_callees(void *function)
{
    if (!LLVMIsAFunction(function) || LLVMGetFirstBasicBlock(function))
        return;
    void *error = NULL;
    if (*materialize(&error, function))
        abort();
    for (void *block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (void *at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            if (LLVMIsACallInst(at))
                parse_with_callees(LLVMGetCalledValue(at));
}

void **parse_file(void **module, const char *path, size_t length, void *diagnostic, void *context,
                  callback layout)
{
    static const char mark[] = "/pocl/kernel-";
    if (!memmem(path, length, mark, strlen(mark)))
        return llvm_parse_file(module, path, length, diagnostic, context, layout);
    builtins = *open_file(module, path, length, diagnostic, context, false);
    return module;
}

void *get_function(void *module, const char *name, size_t length)
{
    void *function = llvm_get_function(module, name, length);
    if (function && module == builtins)
        parse_with_callees(function);
    return function;
}
