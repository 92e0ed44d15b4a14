//! The rules on memory, statuses and captures, where the memory is a tensor's.

use cudalint_project::settings::Settings;

use crate::harness::run;
use crate::{check, check_files, check_with};

const HEAD: &str = "#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
template <class T> __global__ void fill(T* out, int64_t n) {
    int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
    if (i < n) out[i] = 1;
}
";

/// `body` has a dense CUDA tensor `x`, a guard and a `stream`.
fn op(body: &str) -> String {
    format!(
        "{HEAD}void op(at::Tensor x) {{
            TORCH_CHECK(x.is_cuda() && x.is_contiguous());
            c10::cuda::CUDAGuard guard(x.device());
            cudaStream_t stream = at::cuda::getCurrentCUDAStream();
            {body}
        }}"
    )
}

fn filling(set_up: &str, mark: &str) -> String {
    op(&format!("{set_up}\n fill<<<1, 256, 0, stream>>>(y.data_ptr<float>(), 256); // {mark}"))
}

#[test]
fn a_tensor_lies_where_its_options_say() {
    check(&filling("auto y = torch::empty({256}, at::kFloat);", "expect: host-memory-in-kernel"));
    check(&filling("auto y = torch::empty({256}, x.type());", ""));
    check(&filling("auto y = torch::empty({256}, at::dtype(at::kFloat).pinned_memory(true));", ""));
    check(&op("float first = *x.data_ptr<float>(); // expect: host-access-to-device-memory:warning"));
    check(&op("float first = x.accessor<float, 1>()[0]; // expect: host-access-to-device-memory:warning"));
}

#[test]
fn a_tensor_has_room_for_its_elements() {
    check(&filling("auto y = torch::empty({16, 8}, x.options());", "expect: kernel-out-of-bounds"));
    check(&filling("auto y = torch::empty({16, 16}, x.options());", ""));
}

#[test]
fn whatever_shares_a_tensor_may_resize_it() {
    let empty = "auto y = torch::empty({0}, x.options());";
    check(&filling(empty, "expect: unallocated-pointer"));
    for resize in ["y.resize_({256});", "at::Tensor alias = y; alias.resize_({256});", "at::add_out(y, x, x);"] {
        check(&filling(&format!("{empty} {resize}"), ""));
    }
}

#[test]
fn tied_tensors_take_what_they_are_assigned() {
    let long = "auto y = torch::empty({256}, x.options().dtype(at::kLong)), z = y;";
    check(&filling(long, "expect: torch-dtype"));
    check(&filling(&format!("{long} std::tie(y, z) = x.sort();"), ""));
}

#[test]
fn a_pointer_lasts_as_long_as_some_tensor_over_its_storage() {
    let program = |keep: &str, mark: &str| {
        op(&format!(
            "float* data;
            at::Tensor kept;
            {{ auto y = torch::empty({{256}}, x.options()); data = y.data_ptr<float>(); {keep} }}
            fill<<<1, 256, 0, stream>>>(data, 256); // {mark}"
        ))
    };
    check(&program("", "expect: use-after-free:warning"));
    for keep in ["kept = y;", "kept = y.view({16, 16});", "kept = at::from_blob(data, {4}, [y](void*) {});"] {
        check(&program(keep, ""));
    }
}

#[test]
fn a_struct_keeps_the_pointer_of_a_tensor_that_a_branch_has_made() {
    let program = |after: &str, mark: &str| {
        format!(
            "{HEAD}struct Params {{ int splits; float* partial; }};
            void run(Params& params, cudaStream_t stream);
            void op(at::Tensor x, int splits) {{
                c10::cuda::CUDAGuard guard(x.device());
                Params params{{splits}};
                if (splits > 1) {{ auto y = torch::empty({{splits}}, x.options()); params.partial = y.data_ptr<float>(); }}
                {after}
                run(params, at::cuda::getCurrentCUDAStream().stream()); // {mark}
            }}"
        )
    };
    check(&program("", "expect: use-after-free:warning"));
    check(&program("params.partial = nullptr;", ""));
}

#[test]
fn a_dispatch_runs_with_a_narrow_and_a_wide_type() {
    let program = |bytes: &str, mark: &str| {
        op(&format!(
            r#"auto y = torch::empty({{256 * {bytes}}}, x.options().dtype(at::kByte));
            AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "fill", [&] {{
                fill<<<1, 256, 0, stream>>>((scalar_t*)y.data_ptr(), 256); // {mark}
            }});"#
        ))
    };
    check(&program("4", "expect: kernel-out-of-bounds:warning"));
    check(&program("8", ""));
}

#[test]
fn a_value_is_not_fetched_during_a_capture() {
    check(&op("c10::cuda::CUDAStreamGuard side(c10::cuda::getStreamFromPool());
        at::cuda::CUDAGraph graph;
        graph.capture_begin();
        float most = x.max().item<float>(); // expect: capture-illegal-call
        graph.capture_end();"));
}

#[test]
fn an_op_checks_its_own_launch_unless_a_caller_may() {
    let launch = |mark: &str| filling("auto y = torch::empty({256}, x.options());", mark);
    let binding = |body: &str| {
        format!(
            "void op(at::Tensor);\nvoid bound(at::Tensor x) {{\n#ifdef WITH_CUDA\n op(x); {body} // probe: unreached\n#endif\n}}"
        )
    };
    let rules = ["unchecked-launch"];
    check_with(&rules, &[("op.cu", &launch("expect: unchecked-launch")), ("bind.cpp", &binding(""))]);
    check_with(&rules, &[("op.cu", &launch("")), ("bind.cpp", &binding("C10_CUDA_KERNEL_LAUNCH_CHECK();"))]);
}

#[test]
fn a_guard_belongs_in_the_op_that_calls_a_launcher() {
    let launcher =
        format!("{HEAD}void launch(float* out, cudaStream_t stream) {{ fill<<<1, 1, 0, stream>>>(out, 1); }}");
    let op = |guard: &str, mark: &str| {
        format!(
            "#include <torch/extension.h>
            void launch(float*, cudaStream_t);
            void op(at::Tensor x) {{
                {guard}
                launch(x.data_ptr<float>(), at::cuda::getCurrentCUDAStream()); // {mark}
            }}"
        )
    };
    check_files(&[("launch.cu", &launcher), ("op.cpp", &op("", "expect: torch-device-guard"))]);
    check_files(&[("launch.cu", &launcher), ("op.cpp", &op("at::DeviceGuard guard(x.device());", ""))]);
}

#[test]
fn a_caller_may_set_the_device_through_any_number_of_helpers() {
    let op = |mark: &str| {
        format!(
            "{HEAD}void op(at::Tensor x) {{
                fill<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>(), 1); // {mark}
            }}"
        )
    };
    let binding = |first: &str| {
        format!(
            "void op(at::Tensor);
            void a(int device) {{ {first} }}
            void b(int device) {{ a(device); }}
            void c(int device) {{ b(device); }}
            void d(int device) {{ c(device); }}
            void bound(at::Tensor x) {{
            #ifdef WITH_CUDA
                d(x.get_device());
                op(x); // probe: unreached
            #endif
            }}"
        )
    };
    let rules = ["torch-device-guard"];
    check_with(&rules, &[("op.cu", &op("expect: torch-device-guard")), ("bind.cpp", &binding(""))]);
    check_with(&rules, &[("op.cu", &op("")), ("bind.cpp", &binding("cudaSetDevice(device);"))]);
}

#[test]
fn tvm_s_tensors_have_the_same_rules() {
    let program = |guard: &str, mark: &str| {
        format!(
            r#"__global__ void clear(float* out) {{ out[threadIdx.x] = 0; }}
            void op(tvm::ffi::TensorView x) {{
                TVM_FFI_ICHECK_EQ(x.device().device_type, kDLCUDA) << "x must be on a GPU";
                {guard}
                auto stream = (cudaStream_t)TVMFFIEnvGetStream(kDLCUDA, x.device().device_id);
                clear<<<1, 1, 0, stream>>>((float*)x.data_ptr()); // {mark}
                *(float*)x.data_ptr() = 1; // expect: host-access-to-device-memory:warning
            }}"#
        )
    };
    check(&program("", "expect: torch-device-guard"));
    check(&program("tvm::ffi::CUDADeviceGuard guard(x.device().device_id);", ""));
}

/// The source after all its fixes, and the reasons for those that are refused.
fn fixed(source: &str) -> (String, Vec<&'static str>) {
    let findings = run(&[("op.cu", source)], Settings::default(), |rule| rule.enabled_by_default).outcome.findings;
    let mut edits = Vec::from_iter(findings.iter().flat_map(|it| &it.fix).flat_map(|it| &it.edits));
    edits.sort_by_key(|it| std::cmp::Reverse(it.span.start));
    let mut text = source.to_owned();
    edits.iter().for_each(|it| text.replace_range(it.span.start as usize..it.span.end as usize, &it.text));
    (text, findings.iter().filter_map(|it| it.no_fix).collect())
}

#[test]
fn fixes_give_an_op_its_guard_its_stream_and_its_check() {
    let before = "void op(at::Tensor x) {\n  fill<<<1, 32>>>(x.data_ptr<float>(), 32);\n}\n";
    let after = "void op(at::Tensor x) {
  const at::OptionalDeviceGuard device_guard(at::device_of(x));
  fill<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<float>(), 32);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
";
    assert_eq!(fixed(&format!("{HEAD}{before}")), (format!("{HEAD}{after}"), vec![]));
    assert_eq!(fixed(&format!("{HEAD}{after}")), (format!("{HEAD}{after}"), vec![]));
    let without_headers = format!("{HEAD}{before}").replace("#include", "// #include");
    let (text, reasons) = fixed(&without_headers);
    assert_eq!((text, reasons.len()), (without_headers, 3));
}
