//! Pointers that are kept across a container's growth, or past the temporary that owned them.

use crate::harness::check;

#[test]
fn growth_past_the_first_block_moves_a_vector() {
    check(
        r"
        int main(int argc, char **argv) {
            int *d;
            cudaMalloc(&d, 64);
            std::vector<int> pushed(4, 7), resized, reserved(4), inserted(4), assigned(2);
            resized.resize(4);
            int *a = pushed.data(), *b = resized.data(), *c = reserved.data(), *e = inserted.data(), *f = assigned.data();
            cudaMemcpy(d, a, 16, cudaMemcpyHostToDevice);
            pushed.push_back(pushed[0]); resized.resize(5); reserved.reserve(5); assigned = pushed;
            int *at = inserted.insert(inserted.begin() + 1, 3);
            int last = pushed[4]; // probe: a = freed, b = freed, c = freed, e = freed, f = freed, last = 7, at = pageable[20]+4
            cudaMemcpy(d, a, sizeof(int), cudaMemcpyHostToDevice); // expect: use-after-free
        }",
    );
}

#[test]
fn a_vector_that_may_have_room_stays() {
    check(
        r"
        int main(int argc, char **argv) {
            int *d;
            cudaMalloc(&d, 64);
            std::vector<int> reserved, shrunk(8), pushed, grown(2), any(4);
            reserved.reserve(8); shrunk.resize(2); pushed.push_back(1); grown.push_back(1);
            int *a = reserved.data(), *b = shrunk.data(), *c = pushed.data(), *e = grown.data(), *f = any.data();
            reserved.resize(8); shrunk.resize(8); pushed.push_back(2); grown.push_back(2); any.resize(rand());
            cudaMemcpy(d, a, 4, cudaMemcpyHostToDevice);
            cudaMemcpy(d, b, 4, cudaMemcpyHostToDevice);
            cudaMemcpy(d, c, 4, cudaMemcpyHostToDevice);
            cudaMemcpy(d, e, 4, cudaMemcpyHostToDevice);
            cudaMemcpy(d, f, 4, cudaMemcpyHostToDevice);
        }",
    );
}

#[test]
fn growth_moves_the_vectors_of_thrust_and_rmm() {
    check(
        r"
        int main(int argc, char **argv) {
            thrust::device_vector<int> a;
            rmm::device_uvector<int> b(4, rmm::cuda_stream_default);
            a.resize(4);
            int *p = a.data().get(), *q = b.data();
            a.reserve(5); b.resize(5, rmm::cuda_stream_default);
            int *r = b.data(); // probe: p = freed, q = freed, r = device[20]
        }",
    );
}

#[test]
fn a_temporary_in_one_arm_of_a_conditional_ends_with_the_statement() {
    check(
        r"
        thrust::device_vector<float> made() { return thrust::device_vector<float>(8); }
        __global__ void first(const float *in, float *out) { *out = *in; }
        void at_once(bool is_made, thrust::device_vector<float> &own, float *out) {
            cudaMemcpy(out, is_made ? made().data().get() : own.data().get(), 4, cudaMemcpyDefault);
        }
        void or_null(int n, float *out) {
            float *p = n > 0 ? made().data().get() : nullptr;
            first<<<1, 1>>>(p, out); // expect: use-after-free:warning
        }
        void or_another(bool is_made, thrust::device_vector<float> &own, float *out) {
            float *p = is_made ? made().data().get() : own.data().get();
            first<<<1, 1>>>(p, out); // missed: use-after-free
        }
        void copied(bool is_made, float *out) {
            thrust::device_vector<float> own(8), other(8);
            float *p = (is_made ? other : own).data().get();
            first<<<1, 1>>>(p, out);
            float *q = (is_made ? made() : own).data().get();
            first<<<1, 1>>>(q, out); // expect: use-after-free
        }
        void constructed(float *out) {
            std::vector<float> own(8);
            const float *p = (own.empty() ? std::vector<float>{0} : own).data();
            cudaMemcpy(out, p, 4, cudaMemcpyHostToDevice); // expect: use-after-free
        }",
    );
}

#[test]
fn a_functor_keeps_a_pointer_past_its_owner() {
    check(
        r"
        thrust::device_vector<float> made() { return thrust::device_vector<float>(8); }
        struct Lookup {
            const float *table, *spare;
            __device__ float operator()(int at) const { return table[at]; }
        };
        void by_class(int *keys, float *out, float *table) {
            cudaFree(0);
            thrust::transform(thrust::device, keys, keys + 8, out, Lookup{made().data().get()});
            Lookup harmless{table, made().data().get()}, lookup{made().data().get()};
            thrust::transform(thrust::device, keys, keys + 8, out, harmless);
            thrust::transform(thrust::device, keys, keys + 8, out, lookup); // expect: use-after-free
        }
        void by_lambda(int *keys, float *out) {
            cudaFree(0);
            thrust::device_vector<float> table(8);
            float *p = table.data().get();
            auto lookup = [=] __device__(int at) { return p[at]; };
            table.resize(16);
            thrust::transform(thrust::device, keys, keys + 8, out, lookup); // expect: use-after-free
        }",
    );
}
