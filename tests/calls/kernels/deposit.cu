// Add each particle's charge to its cell: atomics that collide, on an array of structs.
struct __align__(8) Particle { short cell; int charge; };

__global__ void deposit(const Particle* particles, int count, int* cells, int* most) {
    __shared__ int peak[4];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x < 4) peak[threadIdx.x] = 0;
    __syncthreads();
    if (i < count) {
        Particle p = particles[i];
        atomicAdd(&cells[p.cell], p.charge);
        atomicMax(&peak[p.cell % 4], p.charge);
    }
    __syncthreads();
    if (threadIdx.x < 4) atomicMax(&most[threadIdx.x], peak[threadIdx.x]);
}
