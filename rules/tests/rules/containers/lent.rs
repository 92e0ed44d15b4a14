//! Memory that CUDA gives an address for, and that something else owns.

use crate::harness::check;

#[test]
fn lent_memory_has_its_kind() {
    check(
        r#"
        int main(int argc, char **argv) {
            CUdeviceptr global, managed;
            float *mapped;
            size_t size, bytes;
            cuModuleGetGlobal(&global, nullptr, module(), "table");
            cuLibraryGetManaged(&managed, &size, library(), "counter");
            cudaGraphicsResourceGetMappedPointer((void **)&mapped, &bytes, resource()); // probe: mapped = device[?]
            int counter = *(int *)managed;
            cudaMemset(mapped, 0, bytes);
            int entry = *(int *)global; // expect: host-access-to-device-memory:warning
            float vertex = mapped[0]; // expect: host-access-to-device-memory
        }"#,
    );
}

#[test]
fn the_size_that_is_told_is_the_extent() {
    check(
        r"
        int main(int argc, char **argv) {
            float *mapped;
            size_t bytes;
            cudaGraphicsResourceGetMappedPointer((void **)&mapped, &bytes, resource());
            cudaMemset(mapped + 1, 0, bytes); // expect: copy-out-of-bounds
        }",
    );
}

#[test]
fn its_owner_may_change_it() {
    check(
        r#"
        int main(int argc, char **argv) {
            CUdeviceptr global;
            int flag = 0;
            cuModuleGetGlobal(&global, nullptr, module(), "flag");
            cuMemcpyHtoD(global, &flag, 4);
            cuLaunchKernel(function(), 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr);
            cuMemcpyDtoH(&flag, global, 4); // probe: flag = ?
        }"#,
    );
}
