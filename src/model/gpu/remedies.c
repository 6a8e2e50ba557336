#include "model/gpu/remedies.h"

const RemedySentence gpu_remedies[] = {
    {.remedy = REMEDY_COMPILE,
     .text =
         "Profile after the warm-up. If torch.compile keeps compiling, TORCH_LOGS=recompiles says "
         "why; let shapes repeat, or pass dynamic=True."},
    {.remedy = REMEDY_LOAD_MODULES,
     .text =
         "Each kernel's code is loaded at its first use, so this is start-up: profile after some "
         "warm-up steps."},
    {.remedy = REMEDY_LAUNCH,
     .text = "torch.compile fuses small ops, and with mode=\"reduce-overhead\" replays them as a "
             "graph.",
     .when = RUNS_TORCH,
     .unless = GRAPHS},
    {.remedy = REMEDY_SILENT_HOST,
     .text = "To tell garbage collection from those, capture with record_python_gc_info=True in "
             "_ExperimentalConfig.",
     .when = RUNS_TORCH,
     .unless = GC_WATCHED},
    {.remedy = REMEDY_CONVERSIONS,
     .text = "Drop needless .float() and .to() calls. For convolutions, convert the model and its "
             "inputs with .to(memory_format=torch.channels_last).",
     .when = RUNS_TORCH},
    {.remedy = REMEDY_PAGEABLE_COPIES,
     .text =
         "Copy from and to pinned host memory, which needs no staging and lets the host go on."},
    {.remedy = REMEDY_PAGEABLE_COPIES,
     .text = "Set pin_memory=True in the DataLoader, and copy with .to(device, non_blocking=True).",
     .when = RUNS_TORCH},
    {.remedy = REMEDY_FLOAT32_MATMULS, .text = "Multiply in 16 bits where the accuracy allows."},
    {.remedy = REMEDY_FLOAT32_MATMULS, .text = "torch.autocast does that.", .when = RUNS_TORCH},
    {.remedy = REMEDY_SMALL_GRIDS,
     .text = "Give each launch more work, split the long dimension over more blocks, or run such "
             "kernels on several streams at once."},
    {.remedy = REMEDY_SHARED_DEVICE,
     .text = "Give each rank a GPU of its own, and check that no two ranks choose the same one."},
    {.remedy = REMEDY_SLOW_HOST,
     .text = "Bind each rank to the cores of its GPU's NUMA node, such as with numactl."},
    {.remedy = REMEDY_FRAGMENTATION, .text = "Pad inputs so that tensor sizes repeat."},
    {0},
};

#define EXPANDABLE "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."

const RemedySentence cuda_remedies[] = {
    {.remedy = REMEDY_ALLOCATE, .text = EXPANDABLE, .when = RUNS_TORCH, .unless = VLLM},
    {.remedy = REMEDY_FRAGMENTATION, .text = EXPANDABLE, .when = RUNS_TORCH, .unless = VLLM},
    {.remedy = REMEDY_SYNC_EVERY_LAUNCH, .text = "Unset CUDA_LAUNCH_BLOCKING if it is set."},
    {.remedy = REMEDY_LOAD_MODULES,
     .text =
         "CUDA_MODULE_LOADING=EAGER loads all code at the start instead, and takes more memory."},
    {.remedy = REMEDY_FLOAT32_MATMULS,
     .text =
         "On an A100 or later, torch.set_float32_matmul_precision(\"high\") uses the tensor cores "
         "for float32, as TF32.",
     .when = RUNS_TORCH},
    {.remedy = REMEDY_SHARED_DEVICE, .text = "nvidia-smi lists the processes on each GPU."},
    {.remedy = REMEDY_SLOW_DEVICE,
     .text =
         "Check the GPU's other processes (nvidia-smi), and its clocks, temperature and memory "
         "errors (nvidia-smi -q -d PERFORMANCE,TEMPERATURE,ECC). Move the job off it until it is "
         "repaired."},
    {.remedy = REMEDY_SLOW_NETWORK,
     .text =
         "Test these ranks with nccl-tests. Run with NCCL_DEBUG=INFO to see which transport they "
         "use, and check nvidia-smi topo -m and the network's error counters."},
    {.remedy = REMEDY_EXPOSED_TP,
     .text = "Or overlap the transfers with the matmuls: --tp-comm-overlap, which needs "
             "--sequence-parallel and Transformer Engine.",
     .when = MEGATRON},
    {.remedy = REMEDY_UNFUSED_LOSS, .text = "Add --cross-entropy-loss-fusion.", .when = MEGATRON},
    {0},
};

const RemedySentence rocm_remedies[] = {
    {.remedy = REMEDY_SYNC_EVERY_LAUNCH,
     .text = "Unset HIP_LAUNCH_BLOCKING and AMD_SERIALIZE_KERNEL if they are set."},
    {.remedy = REMEDY_SHARED_DEVICE, .text = "amd-smi process lists the processes on each GPU."},
    {.remedy = REMEDY_SLOW_DEVICE,
     .text = "Check the GPU's other processes (amd-smi process), and its clocks, temperature and "
             "memory errors (amd-smi metric). Move the job off it until it is repaired."},
    {.remedy = REMEDY_SLOW_NETWORK,
     .text =
         "Test these ranks with rccl-tests. Run with NCCL_DEBUG=INFO to see which transport they "
         "use, and check amd-smi topology and the network's error counters."},
    {0},
};
