# expect: verified
import torch.nn as nn
from torch.utils.cpp_extension import load_inline

source = r"""
__global__ void normalize(const float* x, const float* gamma, const float* beta, float* y, int n, float eps) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float mean = 0, deviations = 0, count = 0;
    for (int i = 0; i < n; ++i) {
        float value = x[row * n + i], delta = value - mean;
        count += 1;
        mean += delta / count;
        deviations += delta * (value - mean);
    }
    float scale = rsqrtf(deviations / count + eps);
    for (int i = 0; i < n; ++i) y[row * n + i] = (x[row * n + i] - mean) * scale * gamma[i] + beta[i];
}

torch::Tensor run(torch::Tensor x, torch::Tensor gamma, torch::Tensor beta, double eps) {
    auto y = torch::empty_like(x);
    int n = x.size(-1);
    normalize<<<x.numel() / n / 128, 128>>>(
        x.data_ptr<float>(), gamma.data_ptr<float>(), beta.data_ptr<float>(), y.data_ptr<float>(), n, eps);
    return y;
}
"""
declaration = "torch::Tensor run(torch::Tensor x, torch::Tensor gamma, torch::Tensor beta, double eps);"
extension = load_inline("welford", declaration, source, functions=["run"])


class ModelNew(nn.Module):
    def __init__(self, hidden_size):
        super().__init__()
        self.ln = nn.LayerNorm(hidden_size)

    def forward(self, x):
        return extension.run(x, self.ln.weight, self.ln.bias, self.ln.eps)
