// Many programs set cuBLAS up at their start, whether or not they use it. These
// calls let them. Each call that would compute is refused when it is compiled.

namespace {
constexpr int Success = 0;
char theHandle;
} // namespace

extern "C" {
int cublasCreate_v2(void **handle) { return *handle = &theHandle, Success; }
int cublasLtCreate(void **handle) { return cublasCreate_v2(handle); }
int cublasDestroy_v2(void *) { return Success; }
int cublasLtDestroy(void *) { return Success; }
int cublasSetMathMode(void *, int) { return Success; }
int cublasSetStream_v2(void *, void *) { return Success; }
}
