//! Thrust's vectors and complex numbers.

use crate::harness::check;

#[test]
fn the_allocator_decides_the_kind_of_memory() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            thrust::device_vector<int> plain(4);
            thrust::device_vector<int, thrust::universal_allocator<int>> managed(4, 1);
            thrust::universal_vector<int> universal(2);
            thrust::host_vector<int> host(3);
            int *a = plain.data().get(), *b = managed.data().get(), *c = &universal[1], *d = host.data(); // probe: a = device[16], b = managed[16], c = managed[8]+4, d = pageable[12]
            thrust::device_vector<int, Arena<int>> other(4);
            int first = *thrust::raw_pointer_cast(other.data());
        }",
    );
}

#[test]
fn vectors_are_copied_moved_and_resized() {
    check(
        r"
        int main(int argc, char **argv) {
            cudaFree(0);
            thrust::host_vector<int> host(6, 1);
            thrust::device_vector<int> a = host, b(2);
            int *p = thrust::raw_pointer_cast(a.data()), *q = thrust::raw_pointer_cast(&b[0]); // probe: p = device[24], q = device[8]
            b = std::move(a); // probe: p = device[24], q = freed
            a.resize(3);
            int *r = a.data().get(); // probe: r = device[12]
            a.swap(b);
            b.push_back(1);
            host = b;
            long n = host.size(), m = a.size(), first = host[0]; // probe: n = 4, m = 6, first = ?
            thrust::device_vector<int> listed{0};
            thrust::host_vector<int> back = listed;
            long k = back.size(); // probe: k = 1
        }",
    );
}

#[test]
fn a_template_takes_the_vector_itself() {
    check(
        r"
        template <class T> void grow(thrust::host_vector<T> &host, thrust::device_vector<T> &device) { host.resize(5); device.resize(6); }
        int main(int argc, char **argv) {
            cudaFree(0);
            thrust::host_vector<float> host;
            thrust::device_vector<float> device;
            grow(host, device);
            long n = host.size(), m = device.size(); // probe: n = 5, m = 6
        }",
    );
}

#[test]
fn complex_numbers_are_aligned_to_their_size() {
    check(
        r"
        template <class T> struct Pair { float weight; T value; };
        int main(int argc, char **argv) {
            cudaFree(0);
            long a = sizeof(Pair<thrust::complex<float>>), b = sizeof(Pair<thrust::complex<double>>); // probe: a = 16, b = 32
            long c = sizeof(Pair<std::complex<float>>); // probe: c = 12
            char *d;
            cudaMalloc(&d, sizeof(Pair<cuda::std::complex<float>>));
            cudaMemset(d, 0, 16);
        }",
    );
}
