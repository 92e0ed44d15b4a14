//! The questions that the driver API answers in this process, through cudarc.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use cudalint_cuda::MemoryKind::{self, *};
use cudalint_cuda::api::{Direction, Releaser, StatusType};
use cudalint_cuda::facts::{self, Verdict};
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{self, CUdeviceptr, CUresult};

use super::{ACCEPTED, Cell, DIRECTIONS, claim};
use crate::gpu::Gpu;

const BYTES: usize = 4096;

/// More than any question touches, and on pages of its own.
#[repr(align(4096))]
struct Pages([u8; 2 * BYTES]);

pub fn ask(gpu: &Gpu, kinds: &[MemoryKind]) -> Result<Vec<Cell>> {
    let mut cells = limits(gpu)?;
    gpu.make_current()?;
    let mut ask = |question: String, verdict: Verdict, call: &dyn Fn() -> Result<CUresult>| -> Result<()> {
        if let Some(model) = claim(verdict, StatusType::Driver) {
            let status = call()?;
            let driver = if status == CUresult::CUDA_SUCCESS { ACCEPTED.into() } else { format!("{status:?}") };
            cells.push(Cell {
                question: format!("driver API, {question}"),
                model: model.into(),
                driver,
                unstable: false,
            });
        }
        Ok(())
    };

    // Symbols and the device's heap need a kernel, so compiled programs ask about those.
    let kinds = Vec::from_iter(kinds.iter().copied().filter(|kind| !matches!(kind, Symbol | DeviceHeap)));
    for &kind in &kinds {
        // SAFETY (all below): the context is current, each address is of `BYTES` that nothing else uses or releases,
        // and the host's own memory has room for the one byte more.
        ask(format!("fill of {kind:?}"), facts::fill(kind), &|| {
            Ok(unsafe { sys::cuMemsetD8_v2(allocate(kind)?, 0, BYTES) })
        })?;
        ask(format!("overrun of {kind:?}"), facts::overrun(kind), &|| {
            Ok(unsafe { sys::cuMemcpy(allocate(Pageable)?, allocate(kind)?, BYTES + 1) })
        })?;
        for releaser in [Releaser::Device, Releaser::Async, Releaser::Host] {
            ask(format!("{releaser:?} release of {kind:?}"), facts::release(releaser, kind), &|| {
                let address = allocate(kind)?;
                Ok(match releaser {
                    Releaser::Device => unsafe { sys::cuMemFree_v2(address) },
                    Releaser::Async => unsafe { sys::cuMemFreeAsync(address, null_mut()) },
                    _ => unsafe { sys::cuMemFreeHost(address as *mut c_void) },
                })
            })?;
        }
        for (&to, direction) in kinds.iter().flat_map(|to| DIRECTIONS[1..].iter().map(move |it| (to, *it))) {
            ask(
                format!("{direction:?} copy from {kind:?} to {to:?}"),
                facts::typed_copy(direction, kind, to),
                &|| {
                    let (to, from) = (allocate(to)?, allocate(kind)?);
                    Ok(match direction {
                        Direction::HostToDevice => unsafe { sys::cuMemcpyHtoD_v2(to, from as *const c_void, BYTES) },
                        Direction::DeviceToHost => unsafe { sys::cuMemcpyDtoH_v2(to as *mut c_void, from, BYTES) },
                        Direction::DeviceToDevice => unsafe { sys::cuMemcpyDtoD_v2(to, from, BYTES) },
                        _ => unsafe { sys::cuMemcpy(to, from, BYTES) },
                    })
                },
            )?;
        }
    }
    Ok(cells)
}

fn limits(gpu: &Gpu) -> Result<Vec<Cell>> {
    let limits = [
        (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, facts::MAX_THREADS_PER_BLOCK),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, facts::MAX_BLOCK[0]),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, facts::MAX_BLOCK[1]),
        (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, facts::MAX_BLOCK[2]),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, facts::MAX_GRID[0]),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, facts::MAX_GRID[1]),
        (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, facts::MAX_GRID[2]),
        (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, facts::MAX_SHARED_BYTES),
    ];
    let cell = |(attribute, limit): (_, u64)| {
        let driver = gpu.attribute(attribute)?.to_string();
        Ok(Cell { question: format!("{attribute:?}"), model: limit.to_string(), driver, unstable: false })
    };
    limits.into_iter().map(cell).collect()
}

/// `BYTES` of new memory, which live until the process ends unless a question releases them.
fn allocate(kind: MemoryKind) -> Result<CUdeviceptr> {
    let pages = || Box::leak(Box::new(Pages([0; 2 * BYTES]))).0.as_mut_ptr().cast::<c_void>();
    let (mut device, mut host) = (0, if matches!(kind, Pageable | Registered) { pages() } else { null_mut() });
    // SAFETY: the context is current, and each call writes one address or registers pages that are never released.
    let statuses = unsafe {
        let status = match kind {
            Pageable => CUresult::CUDA_SUCCESS,
            Registered => sys::cuMemHostRegister_v2(host, BYTES, 0),
            Pinned => sys::cuMemAllocHost_v2(&mut host, BYTES),
            Pool => sys::cuMemAllocAsync(&mut device, BYTES, null_mut()),
            Managed => sys::cuMemAllocManaged(&mut device, BYTES, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32),
            _ => sys::cuMemAlloc_v2(&mut device, BYTES),
        };
        [status, sys::cuCtxSynchronize()]
    };
    ensure!(statuses == [CUresult::CUDA_SUCCESS; 2], "cannot allocate {kind:?} memory: {statuses:?}");
    Ok(if host.is_null() { device } else { host as CUdeviceptr })
}
