#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include <polykos/backend/cupti/call_kinds.hpp>
#include <polykos/backend/cupti/call_log.hpp>
#include <polykos/backend/cupti/check.hpp>
#include <polykos/backend/cupti/host_calls.hpp>
#include <polykos/backend/cupti/origins.hpp>

namespace pk::detail::cupti {
namespace {

constexpr std::int64_t slow_bookkeeping = 20'000;

struct Function {
  std::string_view name;
  CallKind kind = CallKind::ignored;
  bool has_thread_streams = false;
};

// By callback number, with room for those of later drivers.
using Functions = std::array<Function, 2048>;
Functions runtime_functions;
Functions driver_functions;

std::atomic<AnnotationPtr (*)()> annotation_reader{nullptr};
// A call that was open when an earlier trace ended never reports its exit.
std::atomic<int> subscription{0};

/// The outermost call that this thread is in.
struct OpenCall {
  const Function* function = nullptr;
  std::uint32_t correlation = 0;
  std::int64_t start = 0;
  int subscription = 0;
};
thread_local OpenCall open_call;

AnnotationPtr annotation() {
  const auto reader = annotation_reader.load();
  return reader != nullptr ? reader() : nullptr;
}

Functions& functions_of(CUpti_CallbackDomain domain) {
  return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_functions : driver_functions;
}

void list_functions(CUpti_CallbackDomain domain) {
  Functions& functions = functions_of(domain);
  for (CUpti_CallbackId id = 1; id < functions.size(); ++id) {
    const char* text = nullptr;
    if (cuptiGetCallbackName(domain, id, &text) != CUPTI_SUCCESS || text == nullptr) continue;
    const std::string_view name = text;
    functions[id] = {plain_name(name), kind_of_call(name), name.find("_pt") != name.npos};
  }
}

template <class Parameters>
Parameters parameters_of(const CUpti_CallbackData& call) {
  Parameters parameters;
  std::memcpy(&parameters, call.functionParams, sizeof parameters);
  return parameters;
}

void enter(const Function& function, const CUpti_CallbackData& call) {
  if (open_call.function != nullptr && open_call.subscription == subscription) return;
  AnnotationPtr known = annotation();
  if (known && known->purpose == Annotation::Purpose::wait) return;
  open_call = {&function, call.correlationId, trace_clock(), subscription};
  if (function.kind == CallKind::work) {
    origins().note_call(call.correlationId, {open_call.start, std::move(known)});
  } else if (function.kind == CallKind::copy) {
    const auto copy = parameters_of<CopyParameters>(call);
    origins().note_call(call.correlationId,
                        {open_call.start, std::move(known), copy.to, copy.from});
  }
}

// Only for a call that succeeded: the handles of another may be garbage.
void read_parameters(const Function& function, const CUpti_CallbackData& call, HostEvent& event) {
  const auto number_of = [&](CUstream stream) {
    std::uint32_t number = 0;
    // Only the default streams need a context. Another stream may belong to a different one.
    const bool is_default =
        stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    cuptiGetStreamIdEx(is_default ? call.context : nullptr, stream,
                       function.has_thread_streams ? 1 : 0, &number);
    return number;
  };
  if (function.kind == CallKind::copy) {
    event.bytes = parameters_of<CopyParameters>(call).bytes;
  } else if (function.kind == CallKind::allocation) {
    event.bytes = parameters_of<AllocationParameters>(call).bytes;
  } else if (function.kind == CallKind::stream_synchronize) {
    event.stream = number_of(parameters_of<cuStreamSynchronize_params>(call).hStream);
  } else if (function.kind == CallKind::event_record) {
    const auto record = parameters_of<cuEventRecord_params>(call);
    event.stream = number_of(record.hStream);
    origins().note_record(record.hEvent, event.stream);
  } else if (function.kind == CallKind::stream_wait) {
    const auto wait = parameters_of<cuStreamWaitEvent_params>(call);
    event.stream = number_of(wait.hStream);
    origins().note_wait(wait.hEvent, event.stream, call.correlationId);
  }
}

void leave(const Function& function, const CUpti_CallbackData& call) {
  if (open_call.function != &function) return;
  open_call.function = nullptr;
  HostEvent event{"call",        function.name,        open_call.start,
                  trace_clock(), this_thread_number(), open_call.correlation};
  if (function.kind == CallKind::bookkeeping && event.end - event.start < slow_bookkeeping) return;
  const auto* status = static_cast<const int*>(call.functionReturnValue);
  if (function.kind > CallKind::work && status != nullptr && *status == 0) {
    read_parameters(function, call, event);
  }
  log_call(event, function.kind == CallKind::poll);
}

// Capture makes a node while its annotation is current. Instantiation then clones it.
void note_graph_node(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const auto number_of = [](CUgraphNode node) {
    std::uint64_t number = 0;
    cuptiGetGraphNodeId(node, &number);
    return number;
  };
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    origins().note_clone(number_of(graph.node), number_of(graph.originalNode));
  } else if (AnnotationPtr known = annotation()) {
    origins().note_node(number_of(graph.node), std::move(known));
  }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return note_graph_node(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  (call.callbackSite == CUPTI_API_ENTER ? enter : leave)(functions_of(domain)[id], call);
}

}  // namespace

HostCalls::HostCalls() {
  check(cuptiSubscribe(&subscriber_, on_callback, nullptr));
  ++subscription;
  static std::once_flag listed;
  std::call_once(listed, [] {
    list_functions(CUPTI_CB_DOMAIN_RUNTIME_API);
    list_functions(CUPTI_CB_DOMAIN_DRIVER_API);
  });
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    const Functions& functions = functions_of(domain);
    for (CUpti_CallbackId id = 1; id < functions.size(); ++id) {
      if (functions[id].kind != CallKind::ignored) cuptiEnableCallback(1, subscriber_, domain, id);
    }
  }
  for (const auto id :
       {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

HostCalls::~HostCalls() { cuptiUnsubscribe(subscriber_); }

void HostCalls::read_annotations_with(AnnotationPtr (*reader)()) { annotation_reader = reader; }

}  // namespace pk::detail::cupti
