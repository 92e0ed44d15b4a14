//! The streams, resources and containers of rmm.

use crate::harness::check;

#[test]
fn a_container_has_the_memory_of_its_resource() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            auto stream = rmm::cuda_stream_default;
            rmm::mr::cuda_memory_resource plain;
            rmm::mr::managed_memory_resource managed;
            rmm::mr::pinned_host_memory_resource pinned;
            rmm::mr::cuda_async_memory_resource ordered;
            rmm::mr::pool_memory_resource pool{managed, 1 << 20};
            rmm::device_async_resource_ref named = pinned;
            rmm::device_uvector<int> a(4, stream, plain), b(4, stream, &managed), c(4, stream, named), d(4, stream, pool), e(4, stream, Unseen());
            rmm::device_buffer f(8, stream, ordered);
            rmm::device_scalar<int> g(stream, managed);
            void *p = a.data(), *q = b.data(), *r = c.data(), *s = d.data(), *t = f.data(), *u = g.data(); // probe: p = device[16], q = managed[16], r = pinned[16], s = managed[16], t = pool[8], u = managed[4]
            int fine = b.data()[0] + e.data()[0];
            int wrong = a.data()[0]; // expect: host-access-to-device-memory
        }",
    );
}

#[test]
fn the_current_resource_is_an_assumption() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            rmm::cuda_stream stream;
            rmm::device_uvector<int> a(4, stream), b(4, stream, rmm::mr::get_current_device_resource_ref());
            rmm::device_vector<int> c(4);
            int x = a.data()[0]; // expect: host-access-to-device-memory:warning
            int y = b.data()[0]; // expect: host-access-to-device-memory:warning
            int z = c.data().get()[0]; // expect: host-access-to-device-memory:warning
            rmm::mr::managed_memory_resource managed;
            rmm::mr::set_current_device_resource(managed);
            rmm::device_uvector<int> d(4, stream);
            int *p = d.data(), w = p[0]; // probe: p = managed[16]
        }",
    );
}

#[test]
fn a_resource_allocates_and_releases() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            rmm::mr::cuda_memory_resource plain;
            auto stream = rmm::cuda_stream_per_thread;
            void *p = plain.allocate(stream, 64), *q = plain.allocate_sync(32), *old = plain.allocate(64, 16); // probe: p = device[64], q = device[32], old = ?
            plain.deallocate(stream, p, 64);
            plain.deallocate_sync(q, 32); // probe: p = freed, q = freed
            cudaMemsetAsync(p, 0, 64, stream); // expect: use-after-free
        }",
    );
}

#[test]
fn a_stream_orders_work_and_ends_with_its_owner() {
    check(
        r"
        int main(int argc, char **argv) {
            int *host, *d;
            cudaMallocHost(&host, 32); cudaMalloc(&d, 32);
            rmm::cuda_stream_view kept;
            {
                rmm::cuda_stream owner;
                kept = owner;
                cudaMemcpyAsync(host, d, 32, cudaMemcpyDefault, kept);
                owner.synchronize();
                int waited = host[0];
                thrust::fill(rmm::exec_policy(kept), host, host + 8, 1);
                int filled = host[0];
                thrust::fill(rmm::exec_policy_nosync(owner), host, host + 8, 1);
                int early = host[0]; // expect: host-access-before-sync
                kept.synchronize();
            }
            cudaMemsetAsync(d, 0, 32, kept); // expect: use-after-free
        }",
    );
}

#[test]
fn a_buffer_copies_what_it_is_made_from() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            rmm::cuda_stream_pool pool(2);
            int host[4];
            rmm::device_buffer fits(host, 16, pool.get_stream());
            rmm::device_uvector<int> numbers(3, pool.get_stream(1));
            rmm::device_buffer released = numbers.release();
            void *p = released.data(); long n = released.size(), left = numbers.size(); // probe: p = device[12], n = 12, left = 0
            rmm::device_buffer too_long(host, 32, pool.get_stream()); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn a_stream_of_unknown_type_keeps_the_size_known() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            auto stream = unseen_stream();
            rmm::device_uvector<int> a(4, stream), b(4, stream, unseen_resource());
            rmm::device_buffer c(8, stream);
            rmm::device_scalar<int> d(stream), e(1, stream);
            a.resize(2, stream);
            long n = a.size(), m = b.size(), k = c.size(); int *p = d.data(), *q = e.data(); // probe: n = 2, m = 4, k = 8, p = device[4], q = device[4]
        }",
    );
}

#[test]
fn a_member_that_is_resized_has_its_new_size() {
    check(
        r"
        struct Layer {
            rmm::device_uvector<float> weights;
            void prepare(rmm::cuda_stream_view stream) {
                weights.resize(4, stream);
                cudaMemsetAsync(weights.data(), 0, 32, stream); // expect: copy-out-of-bounds:warning
            }
        };",
    );
}
