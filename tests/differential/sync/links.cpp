// What orders one team's work before another's: a barrier, a named barrier, an mbarrier or a flag.
#include "writer.hpp"

#include <utility>

namespace dslc::differential::sync {
namespace {

using Kind = Link::Kind;

constexpr int barrier_ids = 16;
constexpr int ids_for_teams = 4; ///< Two episodes, of two teams each.

Text who_acts(const Side& side, Agents agents) {
    if (agents == Agents::all) return "";
    return agents == Agents::leader ? spell("tid == $0", {side.leader})
                                    : spell("tid % 32 == $0", {side.leader % 32});
}

Text thread_count(int threads) {
    return spell(threads > 32 ? "`count:$0|$1|$2`" : "`count:$0|$2`", {threads, threads - 32, threads + 32});
}

} // namespace

Link Writer::random_link(const Channel& channel, bool is_full) {
    const Team& from = (is_full ? channel.producer : channel.consumer).team;
    const bool is_one_team = channel.producer.team == channel.consumer.team;
    const int blocks = blocks_in(channel.reach);
    std::vector<Kind> kinds;
    if (!is_split_ && channel.reach != Reach::device) kinds.push_back(Kind::meeting);
    if (channel.reach != Reach::warp) kinds.push_back(Kind::flag);
    if (is_hopper_ && (channel.reach == Reach::block || channel.reach == Reach::cluster))
        kinds.insert(kinds.end(), 2, Kind::mbarrier);
    if (!is_one_team && channel.reach == Reach::block &&
        free_barrier_ + channel.stages <= barrier_ids - ids_for_teams)
        kinds.insert(kinds.end(), 2, Kind::named_barrier);

    const bool is_by_copy = is_full && channel.fill_signals();
    Link link{.kind = is_by_copy ? Kind::mbarrier : random_.one_of(kinds)};
    link.shift = is_full ? channel.shift : blocks - channel.shift;
    link.signallers = random_.one_of({Agents::all, Agents::one_a_warp, Agents::leader});
    link.waiters = random_.one_of({Agents::all, Agents::all, Agents::one_a_warp, Agents::leader});
    // A waiter that no signal depends on could fall a phase behind.
    if (!is_full && channel.fill_signals()) link.waiters = Agents::leader;
    if (link.kind == Kind::flag && link.signallers == Agents::all && from.size > 64)
        link.signallers = Agents::leader;
    const int in_block = link.signallers == Agents::all      ? from.size
                         : link.signallers == Agents::leader ? 1
                                                             : from.size / 32;
    link.arrivals = is_by_copy ? 1 : in_block * (channel.is_to_all ? blocks : 1);

    if (link.kind == Kind::named_barrier)
        link.name = std::exchange(free_barrier_, free_barrier_ + channel.stages);
    if (link.kind == Kind::mbarrier) link.name = add_mbarriers(channel.stages, link.arrivals);
    if (link.kind != Kind::flag) return link;

    link.name = fresh("flag");
    link.has_outer_fences = random_.percent(15);
    link.is_in_shared = channel.reach != Reach::device && !channel.is_to_all && random_.percent(50);
    if (link.is_in_shared) {
        declare(spell("shared u32 $0[$1];", {link.name, rounds_}));
        initialisations_.push_back(
            {spell("if (tid < $0) $1[tid] = 0;", {rounds_, link.name}).dsl, Role::statement});
    } else {
        add_array(link.name, Type(ScalarType::u32).array_of(rounds_).array_of(blocks_), Contents::zeros);
    }
    return link;
}

/// A scope that is wide enough, or wider, with all the narrower ones as its options.
Text Writer::scope(Reach reach) {
    std::vector<const char*> scopes{"scope.block", "scope.device", "scope.system"};
    if (is_hopper_) scopes.insert(scopes.begin() + 1, "scope.cluster");
    const std::size_t enough = reach == Reach::device ? scopes.size() - 2 : reach == Reach::cluster ? 1 : 0;
    std::size_t at = random_.percent(60) ? enough : enough + random_.bits() % (scopes.size() - enough);
    Text text = spell("`scope:$0", {scopes[at]});
    while (at-- > 0) text += spell("|$0", {scopes[at]});
    return text += "`";
}

/// One of the first `enough` orders, with all that follow it as its options.
Text Writer::order(std::initializer_list<const char*> strongest_first, int enough) {
    const auto* at = strongest_first.begin() + (random_.percent(60) ? enough - 1 : random_.below(enough));
    Text text = spell("`order:order.$0", {*at});
    while (++at != strongest_first.end()) text += spell("|order.$0", {*at});
    return text += "`";
}

Text Writer::fence(bool releases, Reach reach) {
    return spell("fence($0, $1);", {releases ? order({"seq_cst", "acq_rel", "release", "acquire"}, 3)
                                             : order({"seq_cst", "acq_rel", "acquire", "release"}, 3),
                                    scope(reach)});
}

/// Two of these order all that comes before one before all that follows the other.
Text Writer::full_fence(Reach reach) {
    return spell("fence($0, $1);", {order({"seq_cst", "acq_rel"}, 1), scope(reach)});
}

/// A barrier for all the threads in reach.
Text Writer::barrier(Reach reach) {
    if (reach == Reach::cluster) return "`barrier:sync_cluster()|sync()|sync_warp()`;";
    if (reach == Reach::warp) return "`barrier:sync_warp()|ballot(true)`;";
    return spell("`barrier:$0|sync_warp()`;",
                 {random_.one_of({"sync()", "sync()", "sync()", "h += sync_count(h % 3 == 0)",
                                  "h += u32(sync_any(h % 64 == 0))"})});
}

Text Writer::team_barrier(const Team& team) {
    if (team == whole_block()) return barrier(Reach::block);
    if (team.size == 32 && random_.percent(50)) return barrier(Reach::warp);
    const int id =
        team_barriers_.try_emplace(team, barrier_ids - 1 - std::ssize(team_barriers_)).first->second;
    return spell("sync_group(`barrier:$0|$1|0`, $2);", {id, id - 1, thread_count(team.size)});
}

/// The number of the block that is `shift` further on, round those in reach.
Text Writer::block_at(Reach reach, int shift) const {
    if (shift % blocks_in(reach) == 0) return "blockIdx.x";
    return spell("blockIdx.x / $0 * $0 + (blockIdx.x + $1) % $0", {blocks_in(reach), shift});
}

/// Each round has a flag of its own, so a waiter can't see a later signal than it needs.
Text Writer::flag(const Channel& channel, const Link& link, int shift, const Text& round) const {
    if (!link.is_in_shared)
        return spell("&$0[$1][$2]", {link.name,
                                     channel.is_to_all ? spell("blockIdx.x / $0", {blocks_in(channel.reach)})
                                                       : block_at(channel.reach, shift),
                                     round});
    if (channel.reach == Reach::block || shift == 0) return spell("&$0[$1]", {link.name, round});
    return spell("&peer($0, (cluster_rank() + $1) % $2)[$3]", {link.name, shift, cluster_, round});
}

/// The barrier between a team and its agents.
void Writer::gather(const Turn& turn, Agents agents) {
    if (agents == Agents::all) return;
    emit(turn, Role::ordering,
         agents == Agents::leader ? team_barrier(turn.side.team) : barrier(Reach::warp));
}

void Writer::signal(const Channel& channel, const Link& link, const Turn& turn) {
    const Text stage = spell("$0 % $1", {turn.round, channel.stages});
    if (link.kind == Kind::meeting) return;
    if (link.kind == Kind::named_barrier)
        return emit(
            turn, Role::ordering,
            spell("arrive_group($0 + $1, $2);",
                  {link.name, stage, thread_count(channel.producer.team.size + channel.consumer.team.size)}));

    if (link.has_outer_fences)
        emit(turn, Role::ordering, full_fence(channel.reach));
    else if (random_.percent(15))
        emit(turn, Role::ordering, fence(true, channel.reach));
    gather(turn, link.signallers);
    const Text who = who_acts(turn.side, link.signallers);
    if (link.kind == Kind::mbarrier) {
        const char* form = "arrive($0[$1]);";
        if (channel.is_to_all)
            form = "for (i32 i = 0; i < $3; i++) arrive($0[$1], i);";
        else if (channel.reach == Reach::cluster)
            form = "arrive($0[$1], (cluster_rank()`rank: + $2|`) % $3);";
        else if (cluster_ > 1 && random_.percent(20))
            form = "arrive($0[$1], cluster_rank());";
        return emit(turn, Role::ordering, spell(form, {link.name, stage, link.shift, cluster_}), who);
    }

    const bool is_fenced = !link.has_outer_fences && random_.percent(45);
    if (is_fenced) emit(turn, Role::ordering, fence(true, channel.reach), who);
    const std::string operation =
        link.arrivals == 1 ? random_.one_of({"store", "store", "exch", "add", "or"}) : "add";
    const Text strength = is_fenced || link.has_outer_fences ? "order.relaxed"
                          : operation == "store"
                              ? order({"seq_cst", "release", "relaxed"}, 2)
                              : order({"seq_cst", "acq_rel", "release", "acquire", "relaxed"}, 3);
    emit(turn, Role::ordering,
         spell("atomic_$0($1, 1, $2, $3);",
               {operation, flag(channel, link, link.shift, turn.round), strength, scope(channel.reach)}),
         who);
}

void Writer::await(const Channel& channel, const Link& link, const Turn& turn) {
    const Text stage = spell("$0 % $1", {turn.round, channel.stages});
    if (link.kind == Kind::meeting) {
        const bool is_one_team = channel.producer.team == channel.consumer.team;
        if (is_one_team && channel.reach == Reach::block) return gather(turn, Agents::leader);
        return emit({{whole_block()}, turn.round, turn.when}, Role::ordering, barrier(channel.reach));
    }
    if (link.kind == Kind::named_barrier)
        return emit(
            turn, Role::ordering,
            spell("sync_group($0 + $1, $2);",
                  {link.name, stage, thread_count(channel.producer.team.size + channel.consumer.team.size)}));

    const Text who = who_acts(turn.side, link.waiters);
    if (link.kind == Kind::mbarrier) {
        emit(turn, Role::ordering,
             spell("wait($0[$1], $2 / $3`phase:| - 1| - 2| + 1| + 2`);",
                   {link.name, stage, turn.round, channel.stages}),
             who);
        if (random_.percent(10)) emit(turn, Role::ordering, fence(false, channel.reach), who);
        return gather(turn, link.waiters);
    }

    const bool is_fenced = !link.has_outer_fences && random_.percent(45);
    // Waiters that poll by adding would read from each other, and so be ordered by luck.
    const bool has_one_waiter = link.waiters == Agents::leader && !channel.is_to_all;
    const bool only_loads = !has_one_waiter || random_.percent(50);
    const Text strength = is_fenced || link.has_outer_fences ? "order.relaxed"
                          : only_loads                       ? order({"seq_cst", "acquire", "relaxed"}, 2)
                                       : order({"seq_cst", "acq_rel", "acquire", "release", "relaxed"}, 3);
    const Text round = spell("`phase:$0|max($0 - 1, 0)|min($0 + 1, $1)`", {turn.round, rounds_ - 1});
    emit(turn, Role::ordering,
         spell(only_loads ? "while (atomic_load($0, $1, $2) < $3) $4"
                          : "while (atomic_add($0, 0, $1, $2) < $3) $4",
               {flag(channel, link, 0, round), strength, scope(channel.reach), link.arrivals,
                random_.one_of({"{}", "nanosleep(40);"})}),
         who);
    if (is_fenced) emit(turn, Role::ordering, fence(false, channel.reach), who);
    gather(turn, link.waiters);
    if (link.has_outer_fences) emit(turn, Role::ordering, full_fence(channel.reach));
}

} // namespace dslc::differential::sync
