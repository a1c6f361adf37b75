// A running sum in which earlier values fade.
__global__ void decay(float *out, const float *in, int n, int taps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < taps; k++)
        sum = sum * 0.9f + in[i + k];
    out[i] = sum;
}
