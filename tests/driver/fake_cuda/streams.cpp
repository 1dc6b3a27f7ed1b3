// The fake's streams, captures, events and graphs.
#include "rules.hpp"

#include <utility>

namespace fake_cuda {
extern "C" {

/// For tests that are not in C++.
int fake_cuda_count_waits(void* stream, void* other) {
    return static_cast<int>(std::ranges::count(state().orders, std::pair(stream, other)));
}

int cuStreamCreate(CUstream_st** stream, unsigned flags) {
    return in_context(__func__, [&] { create(stream, "stream").is_blocking = flags == stream_blocking; });
}
int cuStreamDestroy_v2(CUstream_st* stream) {
    return in_context(__func__, [&] { destroy(stream, "stream"); });
}
int cuStreamSynchronize(CUstream_st* stream) {
    return in_context(__func__, [&] {
        make_unsafe_call();
        use_stream(stream);
        state().streams_waited_for.push_back(stream);
    });
}
int cuStreamWaitEvent(CUstream_st* stream, CUevent_st* event, unsigned /*flags*/) {
    return in_context(__func__, [&] {
        const Object& point = find(event, "event");
        state().orders.emplace_back(stream, point.recorded_on);
        if (point.capture_id == 0) return use_stream(stream);
        forbid_in_capture(stream == nullptr, "the default stream in a capture");
        Object& waiting = find(stream, "stream");
        if (waiting.is_capturing) {
            forbid_in_capture(waiting.capture_id != point.capture_id, "a wait for another capture");
            find(point.recorded_on, "stream").is_unjoined = false;
        } else {
            waiting.is_capturing = waiting.is_unjoined = true;
            waiting.capture_id = point.capture_id;
            waiting.capture_mode = find(point.recorded_on, "stream").capture_mode;
        }
    });
}
int cuStreamBeginCapture_v2(CUstream_st* stream, int mode) {
    return in_context(__func__, [&] {
        require(stream != nullptr && !find(stream, "stream").is_capturing, error_illegal_state,
                "a capture that can't begin");
        Object& recording = find(stream, "stream");
        recording.is_capturing = true;
        recording.capture_mode = mode;
        recording.capture_id = ++state().captures;
    });
}
int cuStreamIsCapturing(CUstream_st* stream, int* status) {
    return in_context(__func__, [&] { *status = find(stream, "stream").is_capturing ? 1 : capture_none; });
}
/// A capturing stream stands for its graph.
int cuStreamGetCaptureInfo_v2(CUstream_st* stream, int* /*status*/, std::uint64_t* id, CUgraph_st** graph,
                              CUgraphNode_st* const** /*nodes*/, std::size_t* /*node_count*/) {
    return in_context(__func__, [&] {
        require(find(stream, "stream").is_capturing, error_illegal_state, "no capture to ask about");
        *id = find(stream, "stream").capture_id;
        *graph = std::bit_cast<CUgraph_st*>(stream);
    });
}
int cuThreadExchangeStreamCaptureMode(int* mode) {
    return call(__func__, [&] { std::swap(*mode, state().thread().capture_mode); });
}
int cuStreamEndCapture(CUstream_st* stream, CUgraph_st** graph) {
    return in_context(__func__, [&] {
        Object& recorded = find(stream, "stream");
        require(std::exchange(recorded.is_capturing, false), error_illegal_state, "no capture to end");
        int launches = std::exchange(recorded.captured_launches, 0);
        auto memsets = std::exchange(recorded.captured_memsets, {});
        for (const auto& [handle, fork] : state().objects) {
            if (!fork->is_capturing || fork->capture_id != recorded.capture_id) continue;
            fork->is_capturing = false;
            state().capture_is_broken |= std::exchange(fork->is_unjoined, false);
            launches += std::exchange(fork->captured_launches, 0);
            for (const auto& fill : std::exchange(fork->captured_memsets, {})) memsets.push_back(fill);
        }
        const double microseconds = std::exchange(recorded.microseconds, 0);
        auto user_objects = std::exchange(recorded.user_objects, {});
        if (std::exchange(state().capture_is_broken, false)) throw Refusal{error_capture_invalidated};
        Object& made = create(graph, "graph");
        made.captured_launches = launches;
        made.captured_memsets = std::move(memsets);
        made.microseconds = microseconds;
        made.user_objects = std::move(user_objects);
    });
}

int cuEventCreate(CUevent_st** event, unsigned /*flags*/) {
    return in_context(__func__, [&] { create(event, "event"); });
}
int cuEventDestroy_v2(CUevent_st* event) {
    return in_context(__func__, [&] { destroy(event, "event"); });
}
int cuEventRecord(CUevent_st* event, CUstream_st* stream) {
    return in_context(__func__, [&] {
        Object& point = find(event, "event");
        const Object* recording = capturing(stream);
        if (recording == nullptr) use_stream(stream);
        point.capture_id = recording != nullptr ? recording->capture_id : 0;
        point.recorded_on = stream;
        point.microseconds = state().microseconds;
    });
}
int cuEventSynchronize(CUevent_st* event) {
    return in_context(__func__, [&] { find(event, "event"); });
}
int cuEventElapsedTime(float* milliseconds, CUevent_st* start, CUevent_st* end) {
    return in_context(__func__, [&] {
        *milliseconds =
            static_cast<float>((find(end, "event").microseconds - find(start, "event").microseconds) / 1000);
    });
}

int cuGraphInstantiateWithFlags(CUgraphExec_st** executable, CUgraph_st* graph,
                                unsigned long long /*flags*/) {
    return in_context(__func__, [&] {
        const Object& recorded = find(graph, "graph");
        Object& made = create(executable, "executable");
        made.captured_launches = recorded.captured_launches;
        made.captured_memsets = recorded.captured_memsets;
        made.microseconds = recorded.microseconds;
        made.user_objects = recorded.user_objects;
    });
}
int cuGraphDestroy(CUgraph_st* graph) {
    return in_context(__func__, [&] { destroy(graph, "graph"); });
}
int cuGraphLaunch(CUgraphExec_st* executable, CUstream_st* stream) {
    return in_context(__func__, [&] {
        use_stream(stream);
        for (const auto& fill : find(executable, "executable").captured_memsets) fill();
        state().kernels_run += find(executable, "executable").captured_launches;
        state().microseconds += find(executable, "executable").microseconds;
    });
}
int cuGraphExecDestroy(CUgraphExec_st* executable) {
    return in_context(__func__, [&] { destroy(executable, "executable"); });
}

int cuUserObjectCreate(CUuserObject_st** handle, void* data, void (*destroy)(void*), unsigned /*references*/,
                       unsigned /*flags*/) {
    return in_context(__func__,
                      [&] { create(handle, "user object").user_objects.emplace_back(data, destroy); });
}
int cuUserObjectRelease(CUuserObject_st* handle, unsigned /*references*/) {
    return in_context(__func__, [&] { destroy(handle, "user object"); });
}
int cuGraphRetainUserObject(CUgraph_st* graph, CUuserObject_st* handle, unsigned /*references*/,
                            unsigned flags) {
    return in_context(__func__, [&] {
        require(flags == user_object_move, error_invalid_value, "a user object that its maker keeps");
        find(graph, "stream").user_objects.push_back(find(handle, "user object").user_objects.front());
        destroy(handle, "user object");
    });
}

} // extern "C"
} // namespace fake_cuda
