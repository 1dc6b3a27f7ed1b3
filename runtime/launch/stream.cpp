#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/launch/allocation.hpp"
#include "runtime/launch/stream_state.hpp"

#include <dslc/stream.hpp>

namespace dslc::runtime {

struct EventState {
    std::shared_ptr<DeviceState> device;
    std::unique_ptr<backend::Event> event;
};

struct GraphState {
    std::shared_ptr<DeviceState> device;
    CapturedUses uses;
    std::unique_ptr<backend::Graph> graph; ///< Last, so that it goes before what it uses.
};

namespace {

void check_same_device(const char* what, const DeviceState& its, const char* user, const DeviceState& users) {
    if (!its.is_same_device(users))
        throw Error(to_string(Code::device), formatted("the {} belongs to {}, and the {} to {}", what,
                                                       its.name_for(users), user, users.name_for(users)));
}

} // namespace
} // namespace dslc::runtime

namespace dslc {

void Event::synchronize() const {
    state_->device->wait("wait for an event", [&] { state_->event->synchronize(); });
}

double Event::milliseconds_since(const Event& start) const {
    runtime::check_same_device("start", *start.state_->device, "end", *state_->device);
    start.synchronize();
    synchronize();
    return state_->event->milliseconds_since(*start.state_->event);
}

void Graph::launch(const Stream& stream) const {
    const std::shared_ptr<runtime::DeviceState>& device = stream.internal()->device;
    const runtime::Queue& queue = stream.internal()->queue;
    runtime::check_same_device("graph", *state_->device, "stream", *device);
    const auto entered = device->enter("launch a graph");
    state_->graph->launch(*queue.stream);

    for (const auto& buffer : state_->uses.buffers) buffer->note_use(queue);
    for (const auto& function : state_->uses.functions) {
        device->watch(function);
        for (const auto& watcher : state_->uses.watchers) watcher->watch(function);
    }
}

void Stream::synchronize() const {
    state_->device->wait("wait for a stream", [&] { state_->queue.stream->synchronize(); });
}

Event Stream::record() const {
    const auto entered = state_->device->enter("record an event");
    return Event(std::make_shared<runtime::EventState>(
        runtime::EventState{state_->device, state_->queue.stream->record()}));
}

void Stream::wait(const Event& event) const {
    runtime::check_same_device("event", *event.state_->device, "stream", *state_->device);
    const auto entered = state_->device->enter("make a stream wait for an event");
    state_->queue.stream->wait(*event.state_->event);
}

void Stream::wait_for(const Stream& other) const {
    runtime::check_same_device("other stream", *other.state_->device, "stream", *state_->device);
    const auto entered = state_->device->enter("make a stream wait for another");
    state_->queue.stream->follow(*other.state_->queue.stream);
}

Graph Stream::capture(const std::function<void()>& work) const {
    auto graph = std::make_shared<runtime::GraphState>();
    graph->device = state_->device;
    graph->graph = state_->capture(work, graph->uses);
    return Graph(std::move(graph));
}

Device Stream::device() const { return Device(state_->device); }

void* Stream::native_handle() const { return state_->share_handle(); }

} // namespace dslc
