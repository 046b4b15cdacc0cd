#include <array>

#include <polykos/diagnose/detail/findings.hpp>

namespace pk::diagnose {
namespace detail {

const Remedy& remedy_for(Cause cause) {
  static const ByCause<Remedy> remedies{{{
      {"host-staged-exchange", "data passing between devices through host memory",
       "Enable peer access, copy from GPU to GPU with cudaMemcpyAsync, and order the copies with "
       "events, not host waits. Without a peer link, stage in chunks, in both directions at once.",
       "Use pk::all_gather, pk::exchange_halo or pk::gather, which take the best route that works "
       "and overlap it with kernels. If the route is staged, 'polykos doctor' says why."},
      {"pageable-copy", "copies to and from pageable memory",
       "Allocate the host buffers with cudaMallocHost, or pin them once with cudaHostRegister, and "
       "copy with cudaMemcpyAsync.",
       "Copy with pk::deep_copy or pk::io::read, which go through pinned buffers."},
      {"bulk-readback", "copying whole results back to the host",
       "Reduce or select on the GPU, for example with cub::DeviceReduce, and copy back only what "
       "the host needs.",
       "Use pk::parallel_reduce, whose result stays on the devices until you ask for it."},
      {"device-wide-sync", "stopping the whole device between launches",
       "Take cudaDeviceSynchronize out of the loop. A stream keeps its own work in order; between "
       "streams use cudaEventRecord and cudaStreamWaitEvent.",
       "Remove the fences: waits are inferred from the views that kernels capture."},
      {"default-stream", "independent work taking turns on the default stream",
       "Give each thread or task a stream made with cudaStreamNonBlocking and pass it to every "
       "launch and copy, or compile with --default-stream per-thread.",
       "Run independent tasks in a pk::Farm, whose workers have queues of their own."},
      {"launch-bound", "the cost of launching and waiting for small pieces of work",
       "Capture the loop in a CUDA graph, fuse small kernels, and keep scalars on the GPU so that "
       "the host need not wait in each step.",
       "Put the step in pk::repeat, which records it once and replays it; pk::repeat_until tests "
       "for convergence on the devices."},
      {"thread-contention", "host threads queueing for the driver with small pieces of work",
       "Let one thread for each GPU gather the others' items in a pinned buffer and send them with "
       "one copy and one launch. More threads will not help.",
       "Submit the items to a pk::Batcher, which joins those of all threads into one launch."},
      {"host-gap", "host work while the devices have nothing to do",
       "Queue the next GPU work first, move reading, preparing and writing to other threads, or "
       "move that computation to the GPU.",
       "Run the tasks in a pk::Farm, which loads and stores in the background while its workers "
       "compute."},
      {"allocation-in-loop", "allocating and freeing inside the loop",
       "Make buffers, streams and graphs once, before the loop, or use cudaMallocAsync with a pool "
       "that keeps its memory. cudaFree also waits for the whole device.",
       "Make each pk::Array before the loop. A step in pk::repeat allocates nothing."},
      {"late-start", "a device that starts late",
       "Create every context, allocate and warm up on all GPUs first, then launch on all of them "
       "with no blocking call in between. If the host was on time, check the driver's settings.",
       "A pk::Runtime starts all devices before the work; 'polykos add --sweep' finds the size at "
       "which one is late."},
      {"imbalance", "an uneven split of the work",
       "Size each GPU's share by its measured speed, or hand out small pieces from one queue.",
       "Run with --balance measured, or put unequal tasks in a pk::Farm."},
      {"serialized-devices", "devices taking turns instead of working together",
       "Launch on every GPU before waiting for any, and use cudaMemcpyAsync with pinned memory, "
       "since a blocking call holds up the next GPU's launch.",
       "Use pk::parallel_for, which launches on all devices and does not wait."},
      {"too-little-work", "kernels too small to fill a device",
       "Launch at least a block for each multiprocessor: take a larger problem, join several in "
       "one launch or run them on several streams, or use fewer GPUs.",
       "Use a larger size or fewer --devices, or join small problems with a pk::Batcher or a "
       "pk::Farm."},
      {"network", "messages between ranks",
       "Start the messages with MPI_Isend and MPI_Irecv and compute the interior while they "
       "travel. Join small messages, give a CUDA-aware MPI the device pointers, and put "
       "neighbouring ranks on one machine.",
       "Give each rank more work, or use fewer ranks with several GPUs each. Prefer "
       "pk::exchange_halo or ghosts to pk::all_gather, and reduce less often. With a CUDA-aware "
       "MPI, nothing is staged."},
      {"start-up", "starting and stopping",
       "Do more work in each process. Set CUDA_VISIBLE_DEVICES to the GPUs in use, turn on "
       "persistence mode, and compile for this GPU's architecture.",
       "Keep one pk::Runtime for many runs, and name only the GPUs that you need with --gpus."},
  }}};
  return remedies[cause];
}

}  // namespace detail

std::string_view cause_name(Cause cause) { return detail::remedy_for(cause).name; }

}  // namespace pk::diagnose
