// PyTorch's tensors. A type is probed by its number: Byte 0, Int 3, Long 4, Half 5, Float 6, Double 7 and Bool 11.
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

void factories() {
    at::Tensor a = at::empty({2, 3, 4}, at::TensorOptions().dtype(at::kHalf).device(at::kCUDA));
    long first = a.size(0), middle = a.sizes()[1], last = a.size(-1), dim = a.dim(); // probe: first = 2, middle = 3, last = 4, dim = 3
    long outer = a.stride(0), inner = a.stride(1), unit = a.stride(-1); // probe: outer = 12, inner = 4, unit = 1
    long n = a.numel(), width = a.element_size(), type = (int)a.scalar_type(); // probe: n = 24, width = 2, type = 5
    long on_gpu = a.is_cuda(), dense = a.is_contiguous(); // probe: on_gpu = 1, dense = 1
    at::Tensor b = at::zeros({5}, at::kInt);
    n = b.numel(); width = b.element_size(); type = (int)b.scalar_type(); // probe: n = 5, width = 4, type = 3
    dim = b.dim(); on_gpu = b.is_cuda(); dense = b.is_contiguous(); // probe: dim = 1, on_gpu = 0, dense = 1
    at::Tensor c = at::ones({2, 5}, at::kCUDA);
    n = c.numel(); width = c.element_size(); type = (int)c.scalar_type(); // probe: n = 10, width = ?, type = ?
    dim = c.dim(); on_gpu = c.is_cuda(); dense = c.is_contiguous(); // probe: dim = 2, on_gpu = 1, dense = 1
    at::Tensor d = at::full({7}, 1, at::dtype(at::kDouble).device(at::kCUDA));
    n = d.numel(); width = d.element_size(); type = (int)d.scalar_type(); // probe: n = 7, width = 8, type = 7
    dim = d.dim(); on_gpu = d.is_cuda(); dense = d.is_contiguous(); // probe: dim = 1, on_gpu = 1, dense = 1
}

void options() {
    at::Tensor a = at::empty({2});
    long type = (int)a.scalar_type(), on_gpu = a.is_cuda(); // probe: type = ?, on_gpu = 0
    at::Tensor b = at::empty({2}, at::device(at::kCUDA).dtype(at::kByte));
    type = (int)b.scalar_type(); on_gpu = b.is_cuda(); // probe: type = 0, on_gpu = 1
    at::Tensor c = at::empty({2}, at::Device(at::kCUDA));
    type = (int)c.scalar_type(); on_gpu = c.is_cuda(); // probe: type = ?, on_gpu = 1
    at::Tensor d = at::empty({2}, b.options());
    type = (int)d.scalar_type(); on_gpu = d.is_cuda(); // probe: type = 0, on_gpu = 1
    at::Tensor e = at::empty({2}, b.options().dtype(at::kLong));
    type = (int)e.scalar_type(); on_gpu = e.is_cuda(); // probe: type = 4, on_gpu = 1
    at::Tensor f = at::empty({2}, b.options().device(at::kCPU));
    type = (int)f.scalar_type(); on_gpu = f.is_cuda(); // probe: type = 0, on_gpu = 0
    at::Tensor g = at::empty({2}, b.dtype());
    type = (int)g.scalar_type(); on_gpu = g.is_cuda(); // probe: type = 0, on_gpu = 0
    at::Tensor h = at::empty({2}, b.device());
    type = (int)h.scalar_type(); on_gpu = h.is_cuda(); // probe: type = ?, on_gpu = 1
}

void factories_with_a_pattern() {
    at::Tensor pattern = at::empty({2, 3}, at::device(at::kCUDA).dtype(at::kInt));
    at::Tensor a = at::empty_like(pattern);
    long rows = a.size(0), n = a.numel(), dense = a.is_contiguous(); // probe: rows = 2, n = 6, dense = 1
    long type = (int)a.scalar_type(), on_gpu = a.is_cuda(); // probe: type = 3, on_gpu = 1
    at::Tensor b = at::zeros_like(pattern, at::kDouble);
    rows = b.size(0); n = b.numel(); dense = b.is_contiguous(); // probe: rows = 2, n = 6, dense = 1
    type = (int)b.scalar_type(); on_gpu = b.is_cuda(); // probe: type = 7, on_gpu = 1
    at::Tensor c = pattern.new_empty({4, 5});
    rows = c.size(0); n = c.numel(); dense = c.is_contiguous(); // probe: rows = 4, n = 20, dense = 1
    type = (int)c.scalar_type(); on_gpu = c.is_cuda(); // probe: type = 3, on_gpu = 1
    at::Tensor d = pattern.new_zeros({9}, at::kLong);
    rows = d.size(0); n = d.numel(); dense = d.is_contiguous(); // probe: rows = 9, n = 9, dense = 1
    type = (int)d.scalar_type(); on_gpu = d.is_cuda(); // probe: type = 4, on_gpu = 1
}

void memory() {
    at::Tensor device = at::empty({2, 3}, at::kCUDA), host = at::empty({5}, at::kLong);
    at::Tensor pinned = at::empty({4}, at::TensorOptions().pinned_memory(true));
    float *p = device.data_ptr<float>(); // probe: p = device[24]
    void *q = host.data_ptr(), *r = pinned.data_ptr(); // probe: q = pageable[40], r = pinned
    long on_gpu = pinned.is_cuda(); // probe: on_gpu = 0
    device = at::empty({3}, at::kCUDA); // probe: p = freed
    host = at::empty({3}); // probe: q = freed
}

void copies() {
    at::Tensor a = at::zeros({2, 3}, at::device(at::kCUDA).dtype(at::kFloat)), host = at::zeros({5}, at::kInt);
    at::Tensor dense = a.contiguous(), same_type = a.to(at::kFloat), same_device = a.to(at::kCUDA), still = a.cuda();
    long is_same = dense.data_ptr() == a.data_ptr(); // probe: is_same = 1
    is_same = same_type.data_ptr() == a.data_ptr(); // probe: is_same = 1
    is_same = same_device.data_ptr() == a.data_ptr(); // probe: is_same = ?
    is_same = still.data_ptr() == a.data_ptr(); // probe: is_same = ?
    is_same = host.cpu().data_ptr() == host.data_ptr(); // probe: is_same = 1
    at::Tensor twin = a.clone(), wide = a.to(at::kDouble), down = a.cpu(), moved = a.to(at::kCPU);
    is_same = twin.data_ptr() == a.data_ptr(); // probe: is_same = 0
    void *p = twin.data_ptr(), *q = wide.data_ptr(); // probe: p = device[24], q = device[48]
    p = down.data_ptr(); q = moved.data_ptr(); // probe: p = pageable[24], q = pageable[24]
    long type = (int)wide.scalar_type(), columns = wide.size(1), on_gpu = down.is_cuda(); // probe: type = 7, columns = 3, on_gpu = 0
    at::Tensor up = host.cuda(), sent = host.to(at::kCUDA);
    p = up.data_ptr(); q = sent.data_ptr(); // probe: p = device[20], q = device[20]
    type = (int)up.scalar_type(); on_gpu = sent.is_cuda(); // probe: type = 3, on_gpu = 1
}

void shapes() {
    at::Tensor a = at::zeros({2, 3, 4}, at::kCUDA);
    at::Tensor b = a.view({6, -1});
    long dim = b.dim(), first = b.size(0), last = b.size(-1), dense = b.is_contiguous(); // probe: dim = 2, first = 6, last = 4, dense = 1
    at::Tensor c = a.reshape({-1, 2});
    dim = c.dim(); first = c.size(0); last = c.size(-1); dense = c.is_contiguous(); // probe: dim = 2, first = 12, last = 2, dense = 1
    long is_same = b.data_ptr() == a.data_ptr() && c.data_ptr() == a.data_ptr(); // probe: is_same = 1
    at::Tensor d = a.flatten();
    dim = d.dim(); first = d.size(0); dense = d.is_contiguous(); // probe: dim = 1, first = 24, dense = 1
    at::Tensor e = a.flatten(1);
    dim = e.dim(); first = e.size(0); last = e.size(-1); dense = e.is_contiguous(); // probe: dim = ?, first = ?, last = ?, dense = ?
    at::Tensor f = a.unsqueeze(0);
    dim = f.dim(); first = f.size(0); last = f.size(-1); dense = f.is_contiguous(); // probe: dim = 4, first = 1, last = 4, dense = 1
    at::Tensor g = a.unsqueeze(-1);
    dim = g.dim(); first = g.size(0); last = g.size(-1); dense = g.is_contiguous(); // probe: dim = 4, first = 2, last = 1, dense = 1
}

void parts() {
    at::Tensor a = at::zeros({4, 6}, at::kCUDA);
    at::Tensor row = a.select(0, 1), column = a.select(1, 2);
    long dim = row.dim(), n = row.size(0), dense = row.is_contiguous(); // probe: dim = 1, n = 6, dense = 1
    dim = column.dim(); n = column.size(0); dense = column.is_contiguous(); // probe: dim = 1, n = 4, dense = ?
    at::Tensor band = a.narrow(0, 1, 2), stripe = a.narrow(1, 1, 2);
    long rows = band.size(0), columns = band.size(1); dense = band.is_contiguous(); // probe: rows = 2, columns = 6, dense = 1
    rows = stripe.size(0); columns = stripe.size(1); dense = stripe.is_contiguous(); // probe: rows = 4, columns = 2, dense = ?
}

void transposes() {
    at::Tensor a = at::zeros({2, 3}, at::kCUDA), cube = at::zeros({2, 3, 4}, at::kCUDA);
    at::Tensor b = a.t(), c = cube.transpose(0, 2);
    long first = b.size(0), last = b.size(-1), dense = b.is_contiguous(); // probe: first = 3, last = 2, dense = ?
    first = c.size(0); last = c.size(-1); dense = c.is_contiguous(); // probe: first = 4, last = 2, dense = ?
    long is_same = b.data_ptr() == a.data_ptr(); // probe: is_same = 1
    dense = at::empty_like(b).is_contiguous(); // probe: dense = ?
    dense = b.clone().is_contiguous(); // probe: dense = ?
    at::Tensor d = b.contiguous();
    first = d.size(0); dense = d.is_contiguous(); is_same = d.data_ptr() == a.data_ptr(); // probe: first = 3, dense = 1, is_same = ?
}

void types_of_results() {
    cudaDeviceSynchronize();
    at::Tensor real = at::ones({4}, at::device(at::kCUDA).dtype(at::kHalf));
    at::Tensor whole = real.to(at::kInt), flags = real.to(at::kBool);
    int eq = (int)real.eq(1).scalar_type(), ne = (int)whole.ne(whole).scalar_type(); // probe: eq = 11, ne = 11
    int lt = (int)real.lt(real).scalar_type(), le = (int)whole.le(1).scalar_type(); // probe: lt = 11, le = 11
    int gt = (int)real.gt(0).scalar_type(), ge = (int)whole.ge(whole).scalar_type(); // probe: gt = 11, ge = 11
    int any = (int)real.any().scalar_type(), all = (int)whole.all().scalar_type(); // probe: any = 11, all = 11
    int argmax = (int)real.argmax().scalar_type(), argmin = (int)whole.argmin().scalar_type(); // probe: argmax = 4, argmin = 4
    int argsort = (int)real.argsort().scalar_type(), nonzero = (int)flags.nonzero().scalar_type(); // probe: argsort = 4, nonzero = 4
    int sum = (int)whole.sum().scalar_type(), prod = (int)whole.prod().scalar_type(); // probe: sum = 4, prod = 4
    sum = (int)flags.sum().scalar_type(); prod = (int)flags.prod().scalar_type(); // probe: sum = 4, prod = 4
    sum = (int)real.sum().scalar_type(); prod = (int)real.prod().scalar_type(); // probe: sum = 5, prod = 5
    int cumsum = (int)whole.cumsum(0).scalar_type(); // probe: cumsum = 4
    cumsum = (int)flags.cumsum(0).scalar_type(); // probe: cumsum = 4
    cumsum = (int)real.cumsum(0).scalar_type(); // probe: cumsum = 5
    int abs = (int)whole.abs().scalar_type(), neg = (int)whole.neg().scalar_type(); // probe: abs = 3, neg = 3
    abs = (int)real.abs().scalar_type(); neg = (int)real.neg().scalar_type(); // probe: abs = 5, neg = 5
}

// Where the simple rules above do not hold.
void exceptions() {
    cudaDeviceSynchronize();
    int type = (int)at::full({2}, 7, at::kCUDA).scalar_type(); // probe: type = ?
    type = (int)at::full({2}, 0.5, at::kCUDA).scalar_type(); // probe: type = ?
    type = (int)at::ones({2}, at::kByte).any().scalar_type(); // probe: type = ?
    type = (int)at::ones({2}, at::kInt).sum(at::kInt).scalar_type(); // probe: type = ?
    type = (int)at::ones({2}, at::kInt).cumsum(0, at::kInt).scalar_type(); // probe: type = ?
    type = (int)at::ones({2}, at::kComplexFloat).abs().scalar_type(); // probe: type = ?
    at::Tensor a = at::ones({4, 6}, at::kCUDA), line = at::ones({1, 6}, at::kCUDA);
    long dense = line.t().is_contiguous(); // probe: dense = ?
    dense = line.narrow(1, 1, 2).is_contiguous(); // probe: dense = ?
    dense = a.narrow(1, 0, 6).is_contiguous(); // probe: dense = ?
    dense = a.t().t().is_contiguous(); // probe: dense = ?
    dense = a.narrow(1, 1, 2).clone().is_contiguous(); // probe: dense = ?
    dense = at::empty_like(a.select(1, 2)).is_contiguous(); // probe: dense = ?
    dense = a.t().to(at::kDouble).is_contiguous(); // probe: dense = ?
    dense = a.t().cpu().is_contiguous(); // probe: dense = ?
    dense = a.t().reshape({6, 4}).is_contiguous(); // probe: dense = ?
    dense = a.select(1, 2).flatten().is_contiguous(); // probe: dense = ?
    dense = a.nonzero().is_contiguous(); // probe: dense = ?
    at::Tensor flat = a.t().reshape({-1});
    long is_same = flat.data_ptr() == a.data_ptr(); // probe: is_same = ?
    void *p = a.new_empty({0}).data_ptr(); // probe: p = null
}

int main() {
    factories();
    options();
    factories_with_a_pattern();
    memory();
    copies();
    shapes();
    parts();
    transposes();
    types_of_results();
    exceptions();
}
