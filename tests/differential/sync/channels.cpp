// Episodes in which teams hand data to each other through rings of slots.
#include "writer.hpp"

#include <utility>

namespace dslc::differential::sync {
namespace {

/// The conditions that are not empty, joined by `&&`.
Text all_of(std::initializer_list<Text> conditions) {
    Text all;
    for (const Text& condition : conditions)
        if (!condition.empty()) (all += all.empty() ? "" : " && ") += condition;
    return all;
}

} // namespace

/// In one trip each channel is filled before it is read, and signals never block. So any order of the
/// channels' halves that keeps to that is free of deadlock, whether the teams share a loop or not.
void Writer::channel_episode() {
    const auto [one, other] = random_teams();
    is_split_ = one != other && random_.percent(60);
    rounds_ = random_.between(4, 6);
    std::vector<Channel> channels;
    for (int count = random_.one_of({1, 2, 2, 3}); count > 0; --count)
        channels.push_back(random_.percent(70) ? random_channel(one, other) : random_channel(other, one));

    trips_ = rounds_;
    for (const Channel& channel : channels)
        trips_ = std::max(trips_, rounds_ + channel.fill_lag + channel.read_lag);
    std::vector<const Channel*> filled;
    for (const Channel& channel : channels) {
        produce(channel);
        filled.push_back(&channel);
        if (&channel != &channels.back() && random_.percent(60)) continue;
        for (const Channel* waiting : std::exchange(filled, {})) consume(*waiting);
    }

    for (const auto& [team, lines] : std::exchange(loops_, {})) {
        if (is_split_) line(Role::fixed, spell("if ($0) {", {is_in(team)}));
        line(Role::fixed,
             spell("$0for (r = 0; r < $1; r++) {", {random_.percent(85) ? "unroll(1) " : "", trips_}));
        body_.insert(body_.end(), lines.begin(), lines.end());
        line(Role::fixed, "}");
        if (is_split_) line(Role::fixed, "}");
    }
    is_split_ = false;
    for (const Channel& channel : channels) read_sums(channel);
    for (const auto& [team, lines] : std::exchange(loops_, {}))
        body_.insert(body_.end(), lines.begin(), lines.end());
}

/// ptxas lets products overlap only where it can tell that whole warps take a branch, as with `warpgroup`.
Text Writer::is_in(const Team& team) const {
    if (team.first % 128 == 0 && team.size == 128) return spell("warpgroup == $0", {team.first / 128});
    return all_of({team.first > 0 ? spell("tid >= $0", {team.first}) : "",
                   team.first + team.size < threads_ ? spell("tid < $0", {team.first + team.size}) : ""});
}

/// The same team twice, or two that share no warp.
std::pair<Team, Team> Writer::random_teams() {
    const int warps = threads_ / 32;
    if (warps == 1 || random_.percent(35)) return {whole_block(), whole_block()};
    const int cut = warps > 4 && random_.percent(75) ? 128 : 32 * random_.between(1, warps - 1);
    const Team low{0, cut};
    const Team high{cut, random_.percent(75) ? threads_ - cut : 32};
    if (random_.percent(12)) return {low, low};
    return random_.percent(60) ? std::pair(high, low) : std::pair(low, high);
}

Channel Writer::random_channel(Team from, Team to) {
    Channel channel;
    channel.name = fresh("ring");
    channel.producer = {from, from.first + random_.one_of({0, random_.below(from.size)})};
    channel.consumer = {to, to.first + random_.one_of({0, random_.below(to.size)})};
    channel.reach = from == to && random_.percent(10) ? Reach::warp : random_reach();
    const int blocks = blocks_in(channel.reach);
    channel.shift = blocks > 1 ? random_.between(1, blocks - 1) : 0;
    choose_route(channel);
    channel.is_to_all = channel.fill == Fill::tma_multicast || (blocks > 1 && random_.percent(25));

    channel.stages = random_.between(1, 3);
    if (channel.fill == Fill::copy_async || channel.fill_signals())
        channel.fill_lag = random_.below(channel.stages);
    if (channel.read == Read::wgmma || channel.read == Read::tma_store)
        channel.read_lag = random_.below(channel.stages - channel.fill_lag);

    channel.element = random_.one_of({ScalarType::u8, ScalarType::f16, ScalarType::bf16});
    channel.rows = channel.read == Read::wgmma           ? 64
                   : channel.fill == Fill::tma_multicast ? 32
                                                         : random_.one_of({16, 16, 32});
    channel.columns = random_.one_of({32, 32, 64, channel.rows == 16 ? 128 : 32}) / channel.element.size();
    channel.fill_bytes = random_.one_of({4, 8, 16});
    channel.read_bytes = channel.reach == Reach::warp ? channel.fill_bytes : random_.one_of({4, 8, 16});
    add_slots(channel);
    channel.full = random_link(channel, true);
    channel.empty = random_link(channel, false);
    return channel;
}

void Writer::choose_route(Channel& channel) {
    const auto on_hopper = [&](auto wish, auto otherwise) { return is_hopper_ ? wish : otherwise; };
    if (channel.reach == Reach::warp) {
        channel.home = random_.one_of({Home::global, Home::own_block, Home::own_block});
        if (channel.home == Home::own_block) channel.fill = random_.one_of({Fill::store, Fill::copy_async});
    } else if (channel.reach == Reach::device || random_.percent(channel.reach == Reach::block ? 15 : 40)) {
        channel.home = Home::global;
        channel.fill = random_.percent(20) ? on_hopper(Fill::tma_store, Fill::store) : Fill::store;
        channel.read = random_.one_of(
            {Read::load, Read::load, Read::load, Read::copy_async, on_hopper(Read::tma_load, Read::load)});
    } else if (channel.reach == Reach::cluster && random_.percent(55)) {
        channel.home = random_.one_of({Home::producer_block, Home::consumer_block});
        if (channel.home == Home::producer_block)
            channel.fill = random_.one_of({Fill::store, Fill::copy_async});
    } else {
        const Fill by_tma = on_hopper(Fill::tma_load, Fill::copy_async);
        channel.fill = channel.reach == Reach::cluster
                           ? Fill::tma_multicast
                           : random_.one_of({Fill::store, Fill::store_matrix, Fill::copy_async, by_tma});
        const Team& readers = channel.consumer.team;
        const bool has_warpgroups = is_hopper_ && readers.first % 128 == 0 && readers.size % 128 == 0;
        channel.read = has_warpgroups && random_.percent(60)
                           ? Read::wgmma
                           : random_.one_of({Read::load, Read::mma, on_hopper(Read::tma_store, Read::load)});
    }
}

/// The trips in which a side works on the first `rounds` rounds, `lag` trips behind.
Writer::Turn Writer::turn(const Side& side, int lag, int rounds) const {
    const Text before_end = lag + rounds < trips_ ? spell("r < $0", {lag + rounds}) : "";
    if (lag == 0) return {side, "r", before_end};
    return {side, spell("(r - $0)", {lag}), all_of({spell("r >= $0", {lag}), before_end})};
}

void Writer::produce(const Channel& channel) {
    const Turn now = turn(channel.producer, 0, rounds_);
    await(channel, channel.empty, turn(channel.producer, channel.stages, rounds_ - channel.stages));
    start_fill(channel, now);
    const Turn landed = turn(channel.producer, channel.fill_lag, rounds_);
    end_fill(channel, landed);
    if (!channel.fill_signals()) signal(channel, channel.full, landed);
}

void Writer::consume(const Channel& channel) {
    const Turn now = turn(channel.consumer, channel.fill_lag, rounds_);
    await(channel, channel.full, now);
    start_read(channel, now);
    const int lag = channel.fill_lag + channel.read_lag;
    end_read(channel, turn(channel.consumer, lag, rounds_));
    signal(channel, channel.empty, turn(channel.consumer, lag, rounds_ - channel.stages));
}

void Writer::emit(const Turn& turn, Role role, const Text& text, const Text& who) {
    const Team& team = turn.side.team;
    std::vector<Line>& lines = loops_[is_split_ ? team : whole_block()];
    if (random_.percent(12)) lines.push_back({stall().dsl, Role::statement});
    const bool needs_team = !is_split_ && team != whole_block();
    const Text condition = all_of({needs_team ? is_in(team) : "", turn.when, who});
    lines.push_back({(condition.empty() ? text : spell("if ($0) $1", {condition, text})).dsl, role});
}

void Writer::emit_by_leader(const Turn& turn, Role role, const Text& text) {
    emit(turn, role, text, spell("tid == $0", {turn.side.leader}));
}

} // namespace dslc::differential::sync
