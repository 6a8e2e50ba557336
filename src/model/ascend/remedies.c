/* Every flag here is given with what its tool's source demands of it. The versions checked are
 * listed in docs/numbers.md. */
#include "model/ascend/remedies.h"

#define CARD_NUMBER "N is the card's number and 0 the chip's; npu-smi info -m lists them by device."
#define PINNING "Set CPU_AFFINITY_CONF=1 to pin each rank's threads."

const RemedySentence ascend_remedies[] = {
    {.remedy = REMEDY_DATALOADER,
     .text = "Raise the dataset's num_parallel_workers.",
     .when = RUNS_NATIVE},
    {.remedy = REMEDY_COMPILE,
     .text = "Call torch_npu.npu.set_compile_mode(jit_compile=False), and set "
             "torch_npu.npu.config.allow_internal_format = False.",
     .when = TORCH},
    {.remedy = REMEDY_COMPILE,
     .text = "Install CANN's package of prebuilt kernels, and let shapes repeat."},
    {.remedy = REMEDY_ALLOCATE,
     .text = "Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True.",
     .when = RUNS_TORCH,
     .unless = ALLOCATOR_SET | VLLM},
    {.remedy = REMEDY_SYNC_EVERY_LAUNCH,
     .text = "Unset ASCEND_LAUNCH_BLOCKING.",
     .when = RUNS_TORCH},
    {.remedy = REMEDY_SYNC_EVERY_LAUNCH,
     .text = "Remove any mindspore.runtime.launch_blocking().",
     .when = RUNS_NATIVE},
    {.remedy = REMEDY_LAUNCH,
     .text = "Set TASK_QUEUE_ENABLE=2.",
     .when = RUNS_TORCH,
     .unless = GRAPHS,
     .advises = DEEP_QUEUE},
    {.remedy = REMEDY_LAUNCH, .text = PINNING, .when = RUNS_TORCH, .unless = VLLM},
    {.remedy = REMEDY_LAUNCH,
     .text = "Call mindspore.runtime.set_cpu_affinity(True).",
     .when = RUNS_NATIVE},
    {.remedy = REMEDY_SILENT_HOST,
     .text = "To tell garbage collection from those, capture with gc_detect_threshold=1 in "
             "_ExperimentalConfig.",
     .when = RUNS_TORCH,
     .unless = GC_WATCHED},
    {.remedy = REMEDY_DISPATCH,
     .text = "Pipe counters lengthen these pauses, so check in a capture without them."},
    {.remedy = REMEDY_CPU_FLOAT64,
     .text = "The fast cores have no float64: cast its inputs to float32."},
    {.remedy = REMEDY_CPU_INDEXING, .text = "Replace indexing by mask arithmetic."},
    {.remedy = REMEDY_CPU_INDEXING,
     .text = "Use torch.where or masked_fill for x[mask] = v, and index_select for "
             "x[i].",
     .when = TORCH},
    {.remedy = REMEDY_CPU_INT64,
     .text = "Try int32 inputs: the fast cores lack this op for int64."},
    {.remedy = REMEDY_CPU_OTHER,
     .text = "Use a dtype that the fast cores accept for this op (float16, bfloat16, float32, "
             "int32), or "
             "an equivalent op."},
    {.remedy = REMEDY_CONVERSIONS,
     .text = "Drop needless .float() and .contiguous() calls. Against TransData, set "
             "torch_npu.npu.config.allow_internal_format = False.",
     .when = TORCH},
    {.remedy = REMEDY_DYNAMIC_SHAPES, .text = "Pad inputs to a few fixed shapes."},
    {.remedy = REMEDY_DYNAMIC_SHAPES,
     .text = "Or call torch_npu.npu.set_compile_mode(jit_compile=False) to use prebuilt kernels.",
     .when = TORCH},
    {.remedy = REMEDY_IDLE_CORES,
     .text = "Pad or batch the dimension that is split, so that the blocks are a multiple of the "
             "cores."},
    {.remedy = REMEDY_RAGGED_ROWS,
     .text =
         "Pad the inner dimension of both inputs to a multiple of 256 (hidden size, vocabulary, or "
         "their tensor-parallel shares)."},
    {.remedy = REMEDY_SMALL_MATMUL,
     .text = "Make the matrices larger: merge matmuls that share an input, or split them over "
             "fewer ranks."},
    {.remedy = REMEDY_SMALL_MATMUL,
     .text = "Larger batches help too.",
     .unless = SMALLER_BATCHES,
     .advises = LARGER_BATCHES},
    {.remedy = REMEDY_RAGGED_HEADS,
     .text = "Pad the head size and the sequence length to multiples of 128."},
    {.remedy = REMEDY_SMALL_ATTENTION, .text = "Give each call more heads or longer sequences."},
    {.remedy = REMEDY_SMALL_ATTENTION,
     .text =
         "For a causal mask, call npu_fusion_attention with sparse_mode=2 and a 2048x2048 upper "
         "triangle as atten_mask, so that masked blocks are skipped.",
     .when = TORCH,
     .unless = MEGATRON | VLLM},
    {.remedy = REMEDY_SCALAR_BOUND,
     .text =
         "Make its inputs contiguous with a long last dimension, so that it runs as vector "
         "instructions. In your own kernel, replace loops over single elements by vector calls."},
    {.remedy = REMEDY_MEMORY_BOUND,
     .text = "Fuse it with its neighbours, or use a 16-bit dtype, so that fewer bytes move."},
    {.remedy = REMEDY_UNSATURATED,
     .text = "Merge it into a neighbouring kernel, or retile it so that loads and math overlap."},
    {.remedy = REMEDY_FUSE_RUN, .text = "Replace the run by one fused kernel."},
    {.remedy = REMEDY_FUSE_RUN,
     .text = "Or compile that part of the model into a graph.",
     .unless = DEEP_QUEUE,
     .advises = GRAPHS},
    {.remedy = REMEDY_FUSED_FORM,
     .text = "If each of these ops feeds the next, call {} instead.",
     .when = TORCH},
    {.remedy = REMEDY_FUSED_FORM,
     .text = "If each of these ops feeds the next, use your framework's fused op.",
     .unless = TORCH},
    {.remedy = REMEDY_UNFUSED_LOSS,
     .text = "On an Atlas A2 or later, that is torch_npu.npu_cross_entropy_loss, or "
             "torch_npu.npu_fused_linear_online_max_sum with "
             "npu_fused_cross_entropy_loss_with_max_sum where the vocabulary is split over ranks.",
     .when = RUNS_TORCH},
    {.remedy = REMEDY_SIMPLER_FORM, .text = "Use {}."},
    {.remedy = REMEDY_FUSED_CLIPPING,
     .text = "Pass foreach=True to clip_grad_norm_, or with a torch_npu.optim.NpuFused optimizer "
             "call its "
             "clip_grad_norm_fused_."},
    {.remedy = REMEDY_FUSED_OPTIMIZER,
     .text = "Use torch_npu.optim.NpuFused{} if the parameters are float32 or float16; it refuses "
             "bfloat16, and zero_grad(set_to_none=True). Else pass foreach=True to a torch.optim "
             "optimizer."},
    {.remedy = REMEDY_LAUNCH_BLOCKING,
     .text = "Unset it: it makes the host wait for every kernel, and is meant for debugging."},
    {.remedy = REMEDY_LOG_LEVEL,
     .text = "Set it to 3: debug and info logging write to disk on every launch."},
    {.remedy = REMEDY_OP_CACHE,
     .text = "Unset it or raise it to 100000: the job is host-bound, and a small cache repeats "
             "each op's "
             "set-up."},
    {.remedy = REMEDY_FRAGMENTATION,
     .text = "Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True.",
     .when = RUNS_TORCH,
     .unless = ALLOCATOR_SET | VLLM},
    {.remedy = REMEDY_FRAGMENTATION,
     .text = "Unless it is there, put expandable_segments:True into PYTORCH_NPU_ALLOC_CONF, in "
             "place of "
             "max_split_size_mb and garbage_collection_threshold.",
     .when = RUNS_TORCH | ALLOCATOR_SET,
     .unless = VLLM},
    {.remedy = REMEDY_FRAGMENTATION, .text = "Pad inputs so that tensor sizes repeat."},
    {.remedy = REMEDY_RETRANSMIT,
     .text =
         "Check that HCCL_RDMA_SL is the PFC priority of the network cards, and HCCL_RDMA_TC four "
         "times its DSCP. Then check the optics and drop counters of these ranks: hccn_tool -i N "
         "-stat -g, where N is the device."},
    {.remedy = REMEDY_NETWORK_LINK,
     .text = "Check the speed (hccn_tool -i N -speed -g) and error counters (hccn_tool -i N -stat "
             "-g) of "
             "both ports, where N is the device. Then check their cable and optics, and the switch "
             "between."},
    {.remedy = REMEDY_SERVER_LINK,
     .text =
         "Check both cards' link width and state with npu-smi info -t hccs -i N -c 0, and have the "
         "board reseated. " CARD_NUMBER},
    {.remedy = REMEDY_UNALIGNED,
     .text = "Pad each tensor or gradient bucket so that every rank's share is a multiple of 512 "
             "bytes."},
    {.remedy = REMEDY_EXPOSED_TP,
     .text =
         "Or overlap the transfers with the matmuls: MindSpeed has --use-ascend-mc2, which needs "
         "--sequence-parallel and is not for Atlas 900 A3.",
     .when = MEGATRON,
     .unless = EXPERTS},
    {.remedy = REMEDY_EXPOSED_EP,
     .text = "MindSpeed has --moe-alltoall-overlap-comm, which needs --moe-grouped-gemm and "
             "--moe-token-dispatcher-type alltoall.",
     .when = MEGATRON},
    {.remedy = REMEDY_EXPOSED_CP,
     .text =
         "MindSpeed has --use-cp-send-recv-overlap, for --context-parallel-algo megatron_cp_algo.",
     .when = MEGATRON},
    {.remedy = REMEDY_THROTTLE,
     .text =
         "Check the card's temperature (npu-smi info -t temp -i N -c 0) and power (npu-smi info -t "
         "power -i N -c 0), and the server's fans and supplies. " CARD_NUMBER},
    {.remedy = REMEDY_SLOW_DEVICE,
     .text = "Check the card's temperature, power and other processes (npu-smi info) and its "
             "memory errors "
             "(npu-smi info -t ecc -i N -c 0), and move the job off it until it is "
             "repaired. " CARD_NUMBER},
    {.remedy = REMEDY_SLOW_HOST, .text = PINNING, .when = RUNS_TORCH, .unless = VLLM},
    {.remedy = REMEDY_SLOW_NETWORK,
     .text = "Test these ranks' links with CANN's HCCL tests, read their error counters (hccn_tool "
             "-i N "
             "-stat -g, where N is the device), and check their cables, optics and switch ports."},
    {0},
};
