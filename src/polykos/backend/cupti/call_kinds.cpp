#include <algorithm>
#include <initializer_list>

#include <polykos/backend/cupti/call_kinds.hpp>

namespace pk::detail::cupti {

std::string_view plain_name(std::string_view name) {
  return name.substr(0, name.find('_', name.find_first_not_of('_')));
}

CallKind kind_of_call(std::string_view name) {
  const bool is_second_version = name.find("_v2") != name.npos;
  name = plain_name(name);
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != name.npos; });
  };
  if (is({"cudaGetLastError", "cudaPeekAtLastError", "cudaGetDevice", "cuCtxGetCurrent",
          "cuCtxGetDevice", "cuCtxSetCurrent", "cuGetProcAddress", "cuDeviceGetAttribute"}) ||
      has({"CallConfiguration"})) {
    return CallKind::ignored;
  }
  if (has({"Get", "Set", "IsCapturing", "Occupancy"})) return CallKind::bookkeeping;
  // The first versions of these have 32-bit parameters.
  if (!is_second_version && has({"cuMemcpyHto", "cuMemcpyDto"})) return CallKind::work;
  if (!is_second_version && is({"cuMemAlloc", "cuMemAllocHost"})) return CallKind::plain;
  if (is({"cudaMemcpy", "cudaMemcpyAsync", "cuMemcpy", "cuMemcpyAsync", "cuMemcpyHtoD",
          "cuMemcpyHtoDAsync", "cuMemcpyDtoH", "cuMemcpyDtoHAsync", "cuMemcpyDtoD",
          "cuMemcpyDtoDAsync"})) {
    return CallKind::copy;
  }
  if (is({"cudaMalloc", "cudaMallocAsync", "cudaMallocHost", "cudaMallocManaged", "cudaHostAlloc",
          "cudaHostRegister", "cuMemAlloc", "cuMemAllocAsync", "cuMemAllocHost",
          "cuMemAllocManaged", "cuMemHostAlloc", "cuMemHostRegister"})) {
    return CallKind::allocation;
  }
  if (is({"cudaEventRecord", "cudaEventRecordWithFlags", "cuEventRecord",
          "cuEventRecordWithFlags"})) {
    return CallKind::event_record;
  }
  if (is({"cudaStreamWaitEvent", "cuStreamWaitEvent"})) return CallKind::stream_wait;
  if (is({"cudaStreamSynchronize", "cuStreamSynchronize"})) return CallKind::stream_synchronize;
  if (has({"EventQuery", "StreamQuery"})) return CallKind::poll;
  return has({"Launch", "Memcpy", "Memset"}) ? CallKind::work : CallKind::plain;
}

}  // namespace pk::detail::cupti
