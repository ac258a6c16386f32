static __global__ void local(int *p) { *p += 1; }
__global__ void far(int *p) { *p += 1; }

void launchOtherLocal(int *p) { local<<<1, 1>>>(p); }
